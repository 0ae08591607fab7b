#include "word2vec/trainer.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "word2vec/virtual_cores.hpp"
#include "word2vec/worker.hpp"

namespace minent::word2vec {
namespace {

// A batch of windows is small, so that most of the CPU cache remains available for the weights.
constexpr Index kBatchTokens = 2048;
// A job of this size amortizes the cost of merging the hot rows.
constexpr Index kMaxJobBatches = 8;
// Hot rows are stale by one job of every thread, which must be a small fraction of the epoch.
constexpr Index kMinJobsPerThread = 32;
constexpr Index kJobsPerReport = 16;

Index choose_batches_per_job(Index token_count, int thread_count) {
  if (thread_count == 1) return kMaxJobBatches;
  return std::clamp<Index>(token_count / (thread_count * kMinJobsPerThread * kBatchTokens), 1,
                           kMaxJobBatches);
}

// The segments of one epoch in shuffled order, divided into jobs. A position is an index into that order.
class EpochSchedule {
 public:
  EpochSchedule(CorpusView text, bool whole_sentences, const EpochConfig& epoch, Index batches_per_job)
      : epoch_(epoch),
        segments_(text, whole_sentences),
        order_(segments_.size(), Random(epoch.seed)),
        begin_(segments_.size() * epoch.shard_index / epoch.shard_count),
        end_(segments_.size() * (epoch.shard_index + 1) / epoch.shard_count),
        job_size_(batches_per_job * kBatchTokens * segments_.size() / std::max<Index>(text.ids.size, 1) + 1),
        batch_size_(divide_rounding_up(job_size_, batches_per_job)) {}

  Index get_job_count() const { return divide_rounding_up(end_ - begin_, job_size_); }
  Index get_batch_size() const { return batch_size_; }
  bool updates_weights() const { return epoch_.start_learning_rate != 0 || epoch_.end_learning_rate != 0; }

  // Job j covers the positions from get_job_start(j) up to get_job_start(j + 1).
  Index get_job_start(Index job) const { return std::min(begin_ + job * job_size_, end_); }
  SentenceSegment get_segment(Index position) const { return segments_[order_[position]]; }
  Random create_random(Index position) const { return Random(epoch_.seed, 1 + position); }
  double compute_progress(Index position) const { return double(position) / double(segments_.size()); }
  double compute_learning_rate(double position) const {
    return epoch_.interpolate_learning_rate(position / double(segments_.size()));
  }

 private:
  EpochConfig epoch_;
  SegmentList segments_;
  Permutation order_;
  Index begin_, end_;
  Index job_size_, batch_size_;  // in segments
};

// The earliest position at which a worker can be if all run at the same speed.
//
// A worker that the system has descheduled uses this position's learning rate when it resumes, also for the
// updates that it has yet to merge. Otherwise it could end the epoch with the long steps of its beginning,
// and no later step would correct them.
class alignas(kCacheLine) TrailingPosition {
 public:
  TrailingPosition(const EpochSchedule& schedule, int thread_count)
      : schedule_(schedule), thread_count_(thread_count) {}

  void record_job_start() { ++started_job_count_; }
  Index get_position() const {
    return schedule_.get_job_start(started_job_count_.load(std::memory_order_relaxed) - thread_count_);
  }

 private:
  const EpochSchedule& schedule_;
  int thread_count_;
  std::atomic<Index> started_job_count_{0};
};

// Runs one worker's jobs, one batch at a time.
class JobRunner {
 public:
  JobRunner(const WorkerContext& context, const EpochSchedule& schedule, TrailingPosition& trailing_position,
            ThreadPool& pool, int thread_index)
      : worker_(context, pool, thread_index), schedule_(schedule), trailing_position_(trailing_position) {}

  void begin_job(Index job) {
    position_ = job_begin_ = schedule_.get_job_start(job);
    job_end_ = schedule_.get_job_start(job + 1);
    random_ = schedule_.create_random(position_);
    trailing_position_.record_job_start();
    worker_.begin_job();
  }

  bool has_next_batch() const { return position_ < job_end_; }

  // Returns the number of windows trained.
  Index train_batch() {
    const Index begin = std::exchange(position_, std::min(job_end_, position_ + schedule_.get_batch_size()));
    segments_.clear();
    for (Index position = begin; position < position_; ++position)
      segments_.push_back(schedule_.get_segment(position));
    const auto get_learning_rate = [&](double completed_fraction) {
      return compute_learning_rate(double(begin) + completed_fraction * double(position_ - begin));
    };
    return worker_.train_segments({segments_.data(), position_ - begin}, get_learning_rate, random_);
  }

  void end_job() {
    if (!schedule_.updates_weights()) return;
    const double planned_rate = schedule_.compute_learning_rate(double(job_begin_));
    const double current_rate = compute_learning_rate(double(job_begin_));
    worker_.end_job(current_rate < planned_rate ? static_cast<float>(current_rate / planned_rate) : 1);
  }

  const LossStatistics& collect_statistics() { return worker_.collect_statistics(); }

 private:
  double compute_learning_rate(double position) const {
    return schedule_.compute_learning_rate(std::max(position, double(trailing_position_.get_position())));
  }

  Worker worker_;
  const EpochSchedule& schedule_;
  TrailingPosition& trailing_position_;
  std::vector<SentenceSegment> segments_;
  Random random_{0};
  Index job_begin_ = 0, position_ = 0, job_end_ = 0;
};

}  // namespace

Trainer::Trainer(const kernels::KernelTable& kernels, const Vocabulary& vocabulary,
                 const TrainingConfig& config, Index token_count, int thread_count)
    : kernels_(kernels),
      config_(config),
      thread_count_(static_cast<int>(
          std::clamp<Index>(token_count / (kMinJobsPerThread * kBatchTokens), 1, thread_count))),
      tables_(vocabulary, thread_count_, config) {}

LossStatistics Trainer::train_epoch(CorpusView text, DocumentTags tags, const Weights& weights,
                                    const EpochConfig& epoch, ThreadPool& pool,
                                    const std::function<void(double, double)>& report_progress) const {
  const EpochSchedule schedule(text, config_.context == ContextMode::kShuffled, epoch,
                               choose_batches_per_job(text.ids.size / epoch.shard_count, thread_count_));
  const WorkerContext context{kernels_, config_, tables_, weights, text, tags};
  TrailingPosition trailing_position(schedule, thread_count_);
  // Each runner is created by its own thread, so that its memory is local to that core.
  std::vector<std::unique_ptr<JobRunner>> runners(thread_count_);
  const auto get_runner = [&](int index) -> JobRunner& {
    const int thread_index = epoch.virtual_cores ? 0 : index;
    if (!runners[index])
      runners[index] = std::make_unique<JobRunner>(context, schedule, trailing_position, pool, thread_index);
    return *runners[index];
  };

  if (epoch.virtual_cores) {
    run_on_virtual_cores(thread_count_, schedule.get_job_count(), get_runner);
  } else {
    Index calling_thread_jobs = 0;
    pool.run_tasks(schedule.get_job_count(), [&](Index job, int thread_index) {
      JobRunner& runner = get_runner(thread_index);
      runner.begin_job(job);
      while (runner.has_next_batch()) runner.train_batch();
      runner.end_job();
      if (thread_index == 0 && ++calling_thread_jobs % kJobsPerReport == 0) {
        const LossStatistics& statistics = runner.collect_statistics();
        report_progress(schedule.compute_progress(schedule.get_job_start(job + 1)),
                        statistics.loss / double(std::max<Index>(statistics.prediction_count, 1)));
      }
    });
  }

  LossStatistics total;
  for (const auto& runner : runners) {
    if (runner) total += runner->collect_statistics();
  }
  return total;
}

void Trainer::infer_documents(CorpusView text, const Weights& weights, const EpochConfig& epoch_config,
                              int epoch_count, ThreadPool& pool) const {
  // Sentence s has the one tag s, so its tags also start at s.
  std::vector<Index> indices(text.get_sentence_count() + 1);
  std::iota(indices.begin(), indices.end(), 0);
  const Span<const Index> identity{indices.data(), static_cast<Index>(indices.size())};
  const WorkerContext context{kernels_, config_, tables_, weights, text, {identity, identity}};
  std::vector<std::unique_ptr<Worker>> workers(pool.size());
  pool.run_tasks(text.get_sentence_count(), [&](Index sentence, int thread_index) {
    if (!workers[thread_index]) workers[thread_index] = std::make_unique<Worker>(context, pool, thread_index);
    Worker& worker = *workers[thread_index];
    worker.freeze_word_weights();
    worker.begin_job();
    Random random(epoch_config.seed);
    const Index begin = text.offsets[sentence], end = text.offsets[sentence + 1];
    const SentenceSegment segment{sentence, begin, begin, end, end};
    for (int epoch = 0; epoch < epoch_count && begin < end; ++epoch) {
      const auto get_learning_rate = [&](double completed_fraction) {
        return epoch_config.interpolate_learning_rate((epoch + completed_fraction) / epoch_count);
      };
      worker.train_segments({&segment, 1}, get_learning_rate, random);
    }
  });
}

}  // namespace minent::word2vec
