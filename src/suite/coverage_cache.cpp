#include "suite/coverage_cache.hpp"

#include "base/hash.hpp"
#include "store/cache_file.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

Json sites_json(const std::set<Site>& sites) {
  Json list = Json::array();
  for (const auto& site : sites) list.push_back(Json::array({site.file, site.function}));
  return list;
}

std::set<Site> read_sites(const Json& list) {
  std::set<Site> sites;
  for (const Json& site : list) sites.insert({site.at(0), site.at(1)});
  return sites;
}

}  // namespace

CoverageCache CoverageCache::load(const Workspace& workspace) {
  const Json json = read_cache_file(workspace.cache() / "coverage");
  CoverageCache cache;
  if (json.is_null()) return cache;
  for (const Json& file : json.at("snapshot")) cache.snapshot[file.at(0)] = file.at(1);
  for (const Json& entry : json.at("outlines")) {
    Outline& outline = cache.outlines[entry.at(0)] = {{}, entry.at(1)};
    for (const Json& function : entry.at(2))
      outline.functions.push_back({function.at(0), function.at(1), function.at(2), function.at(3)});
  }
  cache.at_start = read_sites(json.at("at_start"));
  for (const Json& record : json.at("records"))
    cache.records[record.at(0)] = {record.at(1), record.at(2), read_sites(record.at(3)), record.at(4)};
  return cache;
}

bool CoverageCache::save(const Workspace& workspace) const {
  Json json{{"snapshot", Json::array()},
            {"outlines", Json::array()},
            {"at_start", sites_json(at_start)},
            {"records", Json::array()}};
  for (const auto& [file, hash] : snapshot) json["snapshot"].push_back(Json::array({file, hash}));
  for (const auto& [file, outline] : outlines) {
    Json functions = Json::array();
    for (const auto& one : outline.functions)
      functions.push_back(Json::array({one.name, one.first_line, one.last_line, one.hash}));
    json["outlines"].push_back(Json::array({file, outline.rest, functions}));
  }
  for (const auto& [id, record] : records) {
    json["records"].push_back(
        Json::array({id, record.version, record.seeds, sites_json(record.functions), record.opaque}));
  }
  return write_cache_file(workspace.cache() / "coverage", json);
}

void CoverageCache::begin(const Workspace& workspace) {
  if (auto today = snapshot_of(workspace); today != snapshot) *this = {.snapshot = std::move(today)};
}

void CoverageCache::add(const Toolbox& tools, const Workspace& workspace, const TestJob& job,
                        const Coverage& coverage) {
  const auto add_functions = [&](const LinesByFile& executed, std::set<Site>& functions) {
    for (const auto& [file, lines] : executed) {
      if (!snapshot.contains(file) || looks_generated(workspace.config, file)) continue;
      if (!outlines.contains(file))
        outlines[file] = tools.outline(file, read_file(workspace.root / file)).value_or(Outline());
      for (const auto& function : outlines[file].functions) {
        const auto line = lines.lower_bound(function.first_line);
        if (line != lines.end() && *line <= function.last_line) functions.insert({file, function.name});
      }
    }
  };
  Record& record = records[job.regression->id];
  record.version = version_of(*job.regression);
  record.seeds.insert(job.seed);
  record.opaque = record.opaque || coverage.opaque;
  add_functions(coverage.lines, record.functions);
  add_functions(coverage.lines_at_start, at_start);
}

std::map<std::string, std::string> snapshot_of(const Workspace& workspace) {
  std::map<std::string, std::string> hashes;
  for (const auto& file : workspace.files()) {
    const fs::path path = workspace.root / file;
    hashes[file] = sha256(fs::is_regular_file(path) ? read_file(path) : fs::read_symlink(path).string());
  }
  return hashes;
}

std::string version_of(const TestSpec& regression) {
  return hash_fields({regression.binding.digest(), regression.witness ? regression.witness->sha256 : ""});
}

}  // namespace pawl
