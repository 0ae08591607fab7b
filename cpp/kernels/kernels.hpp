// The SIMD kernels, as a table of function pointers for one instruction set.
//
// This header is compiled with the flags of every instruction set, so it contains plain structs and no
// functions: the linker could select the AVX-512 copy of an inline function for the whole module.
#pragma once

#include <cstdint>

namespace minent::kernels {

constexpr int kMaxLanes = 16;

// ---- word2vec ----

constexpr int kMaxTileInputs = 12;  // skip-gram only; CBOW has no limit
constexpr int kMaxTileOutputs = 32;
constexpr int kMaxScoredOutputs = 8;  // skip-gram scores at most this many outputs before it updates them

struct RowRate {
  float factor;  // multiplies the learning rate in the row's update
  float gain;    // `factor` times the row's occurrence count in a tile; see kMaxStepNorm in logistic.hpp
};

struct Row {
  float* values;  // cache-aligned, and zero-padded to whole cache lines
  RowRate rate;
};

// A set of input rows that predict a set of output rows. Rows may repeat.
struct Tile {
  const Row* inputs;
  int input_count;
  const Row* outputs;
  int output_count;
  std::uint32_t label_bits;  // bit j: output j has label 1
};

// CBOW scores up to this many tiles before it updates any, which hides the latency of the sigmoid.
constexpr int kMaxGroupedTiles = 2;

// One thread's kernel parameters and accumulated loss.
struct TileState {
  // The loss is the sum over lanes of ln(mantissa * 2^exponent).
  alignas(64) float mantissa[kMaxLanes];
  alignas(64) std::int32_t exponent[kMaxLanes];
  alignas(64) float partial_scores[kMaxGroupedTiles * kMaxTileOutputs * kMaxLanes];
  alignas(64) std::uint32_t random_state[kMaxLanes];
  alignas(64) float gains[kMaxGroupedTiles * kMaxTileOutputs];
  // Rows that later tiles will read. The kernels interleave prefetches of single cache lines with their
  // computation, because prefetching whole rows at once stalls the core.
  float* const* prefetch_rows;
  float* const* prefetch_end;
  float* hidden[kMaxGroupedTiles];  // scratch rows
  int dimension;
  int bias_column;      // of the input rows; used only by the distance score
  float learning_rate;  // 0 computes the loss without updating weights
  float min_error;      // CBOW: terms with a smaller error are sampled
  bool cbow_mean;
  bool update_first_input_only;  // CBOW: all other rows are read-only
};

using TrainTiles = void (*)(const Tile* tiles, int count, TileState&);

// ---- nearest neighbors ----

constexpr int kPanelSize = 32;

// Points quantized to 16 bits, in panels of kPanelSize points. Within a panel, coordinates 2c and 2c + 1 of
// point p are the two halves of pairs[c * kPanelSize + p]. Every array is padded to whole panels.
struct QuantizedBlock {
  const std::int32_t* pairs;
  const std::int32_t* half_norms;  // |x|^2 / 2
  const std::int32_t* limits;      // exclusive upper bounds on |x - y|^2 / 2
  int count;
};

struct Candidate {
  std::uint16_t row;
  std::uint16_t column;
  std::int32_t half_squared_distance;
};

// Writes the pairs whose distance is below either point's limit, including padding, and returns their count.
using FindCandidates = int (*)(const QuantizedBlock& rows, const QuantizedBlock& columns, int pair_count,
                               Candidate* candidates);

// Points quantized to 8 bits, with one scale factor per point. Within a panel, quads[c * kPanelSize + p]
// stores coordinates 4c and 4c + 1 of point p in the low bytes of its 16-bit halves, and coordinates 4c + 2
// and 4c + 3 in the high bytes. The low bytes are unsigned, with 128 added, so that one mask extracts them.
constexpr std::int32_t kLowByteBias = 0x00800080;

struct ByteBlock {
  const std::int32_t* quads;
  const float* scales;
  const float* half_norms;
  int count;
};

// Like FindCandidates, for the first point of `query`. Each candidate's distance is a lower bound: the
// maximum quantization error is subtracted.
using FindByteCandidates = int (*)(const QuantizedBlock& query, const ByteBlock& points, int pair_count,
                                   Candidate* candidates);

// Writes |x - y|^2 / 2 of every pair, padding included, in rows of `stride`.
using ComputeHalfSquaredDistances = void (*)(const QuantizedBlock& rows, const QuantizedBlock& columns,
                                             int pair_count, std::int32_t* out, int stride);

// Selects the `requested_count` smallest values below `limit`, or slightly more. Writes their indices,
// replaces them with INT32_MAX, and returns their count. `count` must be a multiple of kPanelSize.
using ExtractSmallest = int (*)(std::int32_t* values, int count, int requested_count, std::int32_t limit,
                                std::uint16_t* indices);

// |a x - b y|^2, in double precision.
template <class T>
using ComputeSquaredDistance = double (*)(const T* x, double a, const T* y, double b, std::int64_t size);

// ---- t-SNE and SNE ----
//
// At a squared distance s in the embedding, u = 1 / (1 + s / dof) and the similarity is w = u^dof.

// Adds to `p` the Gaussian distribution that has the given entropy, and returns its precision.
// `shifted_distances` are squared distances minus the smallest one, scaled to about 1 and padded with
// kPaddingDistance. Both arrays are padded to a multiple of kMaxLanes.
using CalibrateGaussian = float (*)(const float* shifted_distances, int count, float entropy, float* p);
constexpr float kPaddingDistance = 1e18F;

// Affinities in CSR format, with each row padded to whole SIMD vectors by weights of 0.
struct EdgesView {
  const std::int64_t* starts;
  const std::uint32_t* columns;
  const float* weights;
};

// An embedding with 2 or 4 floats per point; 1-D and 3-D embeddings are padded with zeros.
struct EmbeddingView {
  const float* positions;
  int stride;
  float dof;
};

// For rows [begin, end): writes the sum of p u (y_i - y_j), or returns the sum of -p ln w.
using ComputeAttraction = void (*)(const EdgesView&, const EmbeddingView&, std::int64_t begin,
                                   std::int64_t end, float* forces);
using ComputeEdgeCost = double (*)(const EdgesView&, const EmbeddingView&, std::int64_t begin,
                                   std::int64_t end);

// A point, or a tree cell represented by its center of mass.
struct Body {
  float position[3];
  float mass;
};

constexpr int kGroupSize = 32;

struct TargetGroup {
  alignas(64) float position[3][kGroupSize];
  alignas(64) float force[3][kGroupSize];  // the sum of mass w u (y_i - y_j)
  alignas(64) float total[kGroupSize];     // the sum of mass w
};

using ComputeRepulsion = void (*)(const Body* bodies, const std::uint32_t* body_indices, std::int64_t count,
                                  const EmbeddingView&, TargetGroup&);

// The inputs for one point's interactions with all points, in any dimension. Rows have `width` floats, a
// multiple of kMaxLanes.
struct DenseRow {
  const float* coordinates;  // one row per dimension
  int dimension_count;
  std::int64_t count;
  std::int64_t width;
  std::int64_t point;
  float dof;              // 0 for SNE's Gaussian
  const float* p;         // the point's affinities
  const float* log_sums;  // SNE: ln(sum of w) for each point
  float* scratch;         // two rows
};

struct DenseSums {
  double total;  // of w
  double cost;   // of -p ln w
};

using ComputeDenseLogSum = float (*)(const DenseRow&);
using ComputeDenseForces = DenseSums (*)(const DenseRow&, bool include_cost, float* attraction,
                                         float* repulsion);

// ---- assignment ----

// Returns the sum of (a - b) * (c - d) over rows that are padded to whole cache lines.
using SumDifferenceProducts = float (*)(const float* a, const float* b, const float* c, const float* d,
                                        std::int64_t size);

// ---- PMI vectors ----

struct Cell {
  std::uint32_t first;
  std::uint32_t second;
  float target;  // the regression target minus CellModel::log_total
  float weight;
};

// Each row stores `width` floats of a word's vector, followed by `width` AdaGrad accumulators.
struct CellModel {
  float* rows;
  std::int64_t width;
  std::int64_t dimension;
  float log_total;
  float learning_rate;
};

// Takes one AdaGrad step for each cell, and returns the total loss.
using FitCells = float (*)(const Cell*, int count, const CellModel&);

// ---- topics ----

// One row of a count matrix. topic_models/inference.hpp describes the other members.
struct TopicRow {
  const std::int32_t* columns;
  const float* counts;
  std::int64_t count;
  const float* table;
  std::int64_t width;
  std::int64_t topic_count;
  float prior;
  bool variational;
  float* weights;
  float* totals;
  float* scratch;
};

// Runs one iteration, and returns the sum of the absolute changes in `totals`.
using RefineTopics = float (*)(const TopicRow&);

// out = the sum of weights[i] * row columns[i] of the table.
using SumRows = void (*)(const std::int32_t* columns, const float* weights, std::int64_t count,
                         const float* table, std::int64_t width, float* out);

// ---- entropy ----

struct CountsView {
  const double* values;
  double total;
};

// Returns sum p ln q, or sum p ln(q / p) if `relative`, over the outcomes with p > 0.
using SumExpectedLogs = double (*)(CountsView p, CountsView q, std::int64_t size, bool relative);

struct KernelTable {
  const char* name;
  int lanes;
  TrainTiles train_skipgram;
  TrainTiles train_distance_skipgram;
  TrainTiles train_cbow;
  FindCandidates find_candidates;
  FindByteCandidates find_byte_candidates;
  ComputeHalfSquaredDistances compute_half_squared_distances;
  ExtractSmallest extract_smallest;
  ComputeSquaredDistance<float> compute_float_distance;
  ComputeSquaredDistance<double> compute_double_distance;
  CalibrateGaussian calibrate_gaussian;
  ComputeAttraction compute_attraction;
  ComputeEdgeCost compute_edge_cost;
  ComputeRepulsion compute_repulsion;
  ComputeDenseLogSum compute_dense_log_sum;
  ComputeDenseForces compute_dense_forces;
  SumDifferenceProducts sum_difference_products;
  FitCells fit_cells;
  RefineTopics refine_topics;
  SumRows sum_rows;
  SumExpectedLogs sum_expected_logs;
};

}  // namespace minent::kernels
