#include "setup/ci_job.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/templates.hpp"

namespace pawl {

namespace {

constexpr const char* gitlab_file = ".gitlab-ci.yml";
constexpr const char* gitlab_include = ".gitlab/pawl.yml";
constexpr const char* action_file = ".github/actions/pawl/action.yml";

std::string checksum_of_package(const CiOptions& options) {
  if (!options.sha256.empty() && !RE2::FullMatch(options.sha256, "[0-9a-fA-F]{64}"))
    throw Error("--sha256 is not 64 hex digits", "copy it from SHA256SUMS, or leave it out");
  if (options.package.empty() || !options.sha256.empty()) return options.sha256;
  if (!contains(options.package, "://"))
    throw Error("--package is no URL: " + options.package,
                "put the archive where CI can fetch it, and give that address");
  const TempDir scratch;
  const Completed done =
      run({.argv = {"curl", "-fsSL", "-o", scratch.path() / "archive", "--url", options.package}, .limit = 600});
  if (!done.end.clean())
    throw Error(fmt::format("cannot fetch {}: {}", options.package, trim(done.err)),
                "correct --package, or give its checksum as --sha256");
  return sha256(read_file(scratch.path() / "archive"));
}

std::string packages_for(const Config& config, const Toolbox& tools) {
  std::string packages;
  for (const auto& kind : tools.kind_names()) {
    const auto is_of_kind = [&](const auto& entry) { return entry.second.kind == kind; };
    if (!config.targets.empty() && std::ranges::none_of(config.targets, is_of_kind)) continue;
    for (const auto& package : tools.kind(kind).packages()) packages += " " + package;
  }
  return packages;
}

/// GitLab runs no pipeline whose jobs are all in .post, so that is only for stages that pawl cannot see.
std::string stage_for(const std::string& pipeline) {
  static const RE2 comment(R"((?m)(^|[ \t])#.*$)", RE2::Latin1);
  static const RE2 list(R"((?m)^stages:\s*(\[[^\]]*\]|(?:\s*- .*\n?)+))", RE2::Latin1);
  static const RE2 item(R"((\.?\w[\w .:/-]*\w|\w))", RE2::Latin1);
  std::string text = clean_text(pipeline);
  RE2::GlobalReplace(&text, comment, "");
  std::string listed;
  if (!RE2::PartialMatch(text, list, &listed))
    return RE2::PartialMatch(text, "(?m)^(include|stages):") ? ".post" : "test";
  Strings stages;
  std::string stage;
  for (re2::StringPiece rest(listed); RE2::FindAndConsume(&rest, item, &stage);) {
    if (!stage.starts_with('.')) stages.push_back(stage);
  }
  return is_in("test", stages) ? "test" : stages.empty() ? ".post" : compact_json(stages.front());
}

bool any_file_matches(const Workspace& workspace, const RE2& name, const RE2& content) {
  return std::ranges::any_of(workspace.repository().files, [&](const std::string& file) {
    return RE2::PartialMatch(file, name) && RE2::PartialMatch(read_state(workspace.top / file).bytes, content);
  });
}

}  // namespace

void write_ci_job(const Workspace& workspace, const Toolbox& tools, const CiOptions& options, Initialized& result) {
  const fs::path& top = workspace.top;
  const std::string pipeline = try_read_file(top / gitlab_file).value_or("");
  std::string file = ".github/workflows/pawl.yml";
  if (options.system == "gitlab")
    file = fs::exists(top / gitlab_file) && !contains(pipeline, "pawl verify") ? gitlab_include : gitlab_file;
  if (fs::exists(resolve_inside(top, file)))
    throw Error(file + " exists, and pawl will not overwrite it", "delete it to get a new one");

  Strings numbers;
  for (int shard = 1; shard <= options.shards; ++shard) numbers.push_back(std::to_string(shard));
  const std::string packages = packages_for(load_config(workspace.root), tools);
  const Json values{
      {"package", compact_json(options.package)},
      {"sha256", compact_json(checksum_of_package(options))},
      {"packages", text_or_null(packages)},
      {"pawl",
       workspace.root == top ? "pawl" : "pawl -C " + shell_quote(workspace.root.lexically_relative(top).native())},
      {"shards", options.shards},
      {"sharded", options.shards > 1},
      {"numbers", join(numbers, ", ")},
      {"submodules", fs::exists(top / ".gitmodules")},
      {"lfs", any_file_matches(workspace, R"((^|/)\.gitattributes$)", "filter=lfs")},
      {"alone", file == gitlab_file},
      {"stage", stage_for(pipeline)},
      // A job that alone asks for merge request pipelines would have GitLab merge in spite of the others.
      {"merge_requests",
       any_file_matches(
           workspace, R"(^\.gitlab(-ci)?[./].*ya?ml$)",
           RE2(R"((?m)^[^#\n]*(merge_request_event|merge_requests|CI_MERGE_REQUEST_I?ID)[^\n]*\n(\s*[^\s w]|\s*w[^h]|\s*when: *[^n ]|\s*\z))",
               RE2::Latin1))}};
  const auto write = [&](const std::string& path, std::string_view text) {
    write_atomically(resolve_inside(top, path), text);
    result.written.push_back((top / path).lexically_relative(workspace.root));
  };
  write(file, render_template(fmt::format("init/{}.yml.mustache", options.system), values));
  if (options.system == "github" && !fs::exists(top / action_file))
    write(action_file, embedded_files().at("init/action.yml"));
  if (options.package.empty())
    result.notes.push_back(
        "fill in PAWL_PACKAGE and PAWL_SHA256 in " + file +
        " with the address and checksum of pawl's archive, or delete it and run this again with --package URL");
  result.notes.emplace_back(file == gitlab_include
                                ? "add `include: .gitlab/pawl.yml` to .gitlab-ci.yml; the job needs curl, git and what "
                                  "your tests need, and is quicker with .pawl-cache in your cache"
                                : "add what your tests need to the job");
}

}  // namespace pawl
