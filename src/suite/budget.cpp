#include "suite/budget.hpp"

#include "suite/cache_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {

Budgets::Budgets(const Workspace& workspace, Seconds floor) : workspace_(workspace), floor_(floor) {
  for (const Json& entry : read_cache_file(workspace.cache() / "durations")) durations_[entry.at(0)] = entry.at(1);
}

Seconds Budgets::limit_for(const Manifest& regression) const {
  constexpr double margin = 10;
  const auto target = workspace_.config.targets.find(regression.target);
  const bool is_explicit = target != workspace_.config.targets.end() && target->second.timeout;
  const auto recorded = durations_.find(regression.id);
  if (is_explicit || recorded == durations_.end()) return default_limit(workspace_, regression);
  return floor_ + margin * recorded->second;
}

void Budgets::record(const Manifest& regression, Seconds taken) {
  // A slow run counts at once and is forgotten slowly, so the budget errs long.
  Seconds& duration = durations_[regression.id];
  duration = std::max(taken, (duration + taken) / 2);
}

void Budgets::save() const {
  Json entries = Json::array();
  for (const auto& [id, seconds] : durations_) entries.push_back(Json::array({id, seconds}));
  write_cache_file(workspace_.cache() / "durations", entries);
}

}  // namespace pawl
