// Compiled once for each instruction set, with MINENT_ISA as the name of its table.
#include "kernels/assignment.hpp"
#include "kernels/byte_distances.hpp"
#include "kernels/calibration.hpp"
#include "kernels/cbow.hpp"
#include "kernels/dense_forces.hpp"
#include "kernels/distances.hpp"
#include "kernels/entropy.hpp"
#include "kernels/forces.hpp"
#include "kernels/pmi.hpp"
#include "kernels/selection.hpp"
#include "kernels/skipgram.hpp"
#include "kernels/sparse.hpp"
#include "kernels/topic_models.hpp"

#define MINENT_QUOTE(name) #name
#define MINENT_NAME(name) MINENT_QUOTE(name)

namespace minent::kernels {

extern const KernelTable MINENT_ISA;
const KernelTable MINENT_ISA = {
    MINENT_NAME(MINENT_ISA),
    kLanes,
    train_skipgram<DotProductScore>,
    train_skipgram<DistanceScore>,
    train_cbow,
    find_candidates,
    find_byte_candidates,
    compute_half_squared_distances,
    extract_smallest,
    compute_squared_distance<float>,
    compute_squared_distance<double>,
    calibrate_gaussian,
    compute_attraction,
    compute_edge_cost,
    compute_repulsion,
    compute_dense_log_sum,
    compute_dense_forces,
    sum_difference_products,
    fit_cells,
    refine_topics,
    sum_rows,
    sum_expected_logs,
};

}  // namespace minent::kernels
