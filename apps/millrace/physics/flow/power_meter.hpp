// The mean power of each moving body between two samples. The power of single steps would not do:
// it varies as a body crosses cells, and the samples may keep time with that.
#pragma once

#include <millrace/domain/moving/body_motion.hpp>
#include <millrace/io/checkpoint/checkpoint.hpp>
#include <vector>

namespace millrace::app {

class PowerMeter {
 public:
  void sample(double time, const std::vector<BodyMotion>& motions) {
    std::vector<double> now{time};
    for (const BodyMotion& motion : motions) now.push_back(motion.work);
    last_.resize(now.size());  // no work has been done at time 0
    powers_.clear();
    for (std::size_t i = 1; i < last_.size() && time > last_[0]; ++i)
      powers_.push_back((now[i] - last_[i]) / (time - last_[0]));
    last_ = std::move(now);
  }
  /// In the order of the motions.
  const std::vector<double>& powers() const { return powers_; }

  void save(Checkpoint& checkpoint) const {
    if (!last_.empty()) checkpoint.add("power_meter", last_);
  }
  void restore(const CheckpointReader& checkpoint) {
    if (checkpoint.has("power_meter")) last_ = checkpoint.values<double>("power_meter");
  }

 private:
  std::vector<double> last_;  ///< the time, and then each body's work
  std::vector<double> powers_;
};

}  // namespace millrace::app
