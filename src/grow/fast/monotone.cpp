#include "grow/fast/monotone.hpp"

namespace rpf::fast {

// A rise counts if it spans the whole box, and a fall if it touches it.
double Jumps::slack(Box box, int k, Rank cut) const {
  const auto found = jumps_.find({k, cut});
  if (found == jumps_.end()) return 0;
  double sum = 0;
  for (const Jump& jump : found->second) {
    const auto counts = [&](Interval across) {
      const Interval mine = interval_of(box, across.predictor);
      return jump.rise > 0 ? across.lower <= mine.lower && mine.upper <= across.upper
                           : across.lower < mine.upper && mine.lower < across.upper;
    };
    if (std::ranges::all_of(jump.across, counts)) sum += jump.rise;
  }
  return std::max(sum, 0.0);
}

Room Jumps::room(Box box, Interval interval, bool at_upper_edge) const {
  const Rank cut = at_upper_edge ? interval.upper : interval.lower;
  const int sign = direction(interval.predictor, cut);
  if (sign == 0) return {};
  const double most = slack(box, interval.predictor, cut);
  return (sign > 0) == at_upper_edge ? Room{.highest = most} : Room{.lowest = -most};
}

void Jumps::add(Box box, int k, Rank cut, const double* steps) {
  add_jump(box, k, cut, steps[1] - steps[0]);
  const Interval whole = interval_of(box, k);
  add_jump(box, k, whole.lower, steps[0]);
  add_jump(box, k, whole.upper, -steps[1]);
  for (const auto& [other, lower, upper] : box) {
    if (other == k || settings_.monotone[other] == 0) continue;
    for (const int side : {0, 1}) {
      const Interval part = {k, side ? cut : whole.lower, side ? whole.upper : cut};
      add_jump(with_interval(box, part), other, lower, steps[side]);
      add_jump(with_interval(box, part), other, upper, -steps[side]);
    }
  }
}

void Jumps::add_jump(Box box, int k, Rank cut, double size) {
  const double rise = direction(k, cut) * size;
  if (rise == 0) return;
  std::vector<Interval> across(box.begin(), box.end());
  std::erase_if(across, [k](Interval interval) { return interval.predictor == k; });
  auto& jumps = jumps_[{k, cut}];
  const auto same = std::ranges::find(jumps, across, &Jump::across);
  if (same == jumps.end()) {
    jumps.push_back({std::move(across), rise});
  } else {
    same->rise += rise;
  }
}

}  // namespace rpf::fast
