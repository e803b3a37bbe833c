#include "suite/shards.hpp"

#include <fmt/format.h>

#include <set>

#include "base/error.hpp"

namespace pawl {
namespace {

void add_new(Strings& list, const Strings& more) {
  std::ranges::copy_if(more, std::back_inserter(list),
                       [seen = list](const std::string& text) { return !is_in(text, seen); });
}

std::size_t stat_of(const Report& report, const std::string& name) {
  return report.stats.contains(name) ? report.stats.at(name) : 0;
}

Strings find_gaps(const std::vector<Report>& shards) {
  const Shard whole = shards.front().shard.value_or(Shard());
  const char* hint = "pass the JSON of every shard of one `pawl verify --ci` run, each once";
  Strings gaps;
  std::set<int> present;
  for (const auto& report : shards) {
    const Shard shard =
        report.shard.value_or(Shard{.total_jobs = stat_of(report, "jobs") + stat_of(report, "jobs_left_out")});
    const std::string name = fmt::format("shard {}/{}", shard.index, shard.count);
    if (shard.count != whole.count || shard.plan != whole.plan || shard.index < 1 || shard.index > shard.count) {
      gaps.push_back(Error(name + " is from another plan than the first", hint).describe());
      continue;
    }
    if (!present.insert(shard.index).second) gaps.push_back(Error(name + " is given twice", hint).describe());
    std::set<std::pair<std::string, int>> done;
    for (const auto& job : report.jobs) {
      if (job.verdict) done.emplace(job.id, job.seed);
    }
    const std::size_t share = (shard.total_jobs + shard.count - shard.index) / shard.count;
    if (done.size() + stat_of(report, "jobs_left_out") != share) {
      gaps.push_back(
          Error(fmt::format("{} has results for {} of its {}", name, done.size(), count_of(share, "job")), hint)
              .describe());
    }
  }
  for (int index = 1; index <= whole.count && gaps.size() < 100; ++index) {
    if (!present.contains(index))
      gaps.push_back(Error(fmt::format("shard {}/{} is absent", index, whole.count), hint).describe());
  }
  return gaps;
}

}  // namespace

Report merge_shards(const std::vector<Report>& shards) {
  Report merged{
      .command = "report", .stats = shards.front().stats, .base = shards.front().base, .errors = find_gaps(shards)};
  merged.reverted_fixes = shards.front().reverted_fixes;
  std::map<std::string, Row> rows;
  for (const auto& shard : shards) {
    for (const auto& row : shard.rows) {
      const auto [entry, is_new] = rows.try_emplace(row.id, row);
      if (is_new) continue;
      Row worse = entry->second;
      worse.worsen(row.judgement);
      const double seconds = worse.seconds + row.seconds;
      if (worse.judgement.verdict != entry->second.judgement.verdict) entry->second = row;
      entry->second.seconds = seconds;
    }
    append(merged.jobs, shard.jobs);
    add_new(merged.notes, shard.notes);
    add_new(merged.warnings, shard.warnings);
    add_new(merged.errors, shard.errors);
    for (const char* name : {"selected", "fell_back", "jobs_left_out"}) {
      if (&shard != shards.data() && shard.stats.contains(name)) merged.stats[name] += shard.stats.at(name);
    }
  }
  for (const auto& job : merged.jobs) {
    Row& row = rows.try_emplace(job.id, Row{.id = job.id}).first->second;
    if (job.verdict) row.worsen({*job.verdict});
  }
  merged.stats["jobs"] = merged.jobs.size();
  for (auto& [id, row] : rows) merged.rows.push_back(std::move(row));
  return merged;
}

}  // namespace pawl
