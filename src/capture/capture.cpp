#include "capture/capture.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "capture/inputs.hpp"
#include "capture/saving.hpp"
#include "capture/triage.hpp"
#include "store/target_config.hpp"
#include "store/transaction.hpp"

namespace pawl {
namespace {

struct Opened {
  TargetConfig target;
  std::string callable;
  std::string submodule = {};
  std::unique_ptr<Subject> subject = {};
};

/// The target of that name or module, else the one whose package holds the module most closely.
const TargetConfig* find_configured(const Config& config, const std::string& name) {
  if (config.targets.contains(name)) return &config.targets.at(name);
  const TargetConfig* closest = nullptr;
  for (const auto& [key, target] : config.targets) {
    const bool holds = !target.module.empty() && (name + ".").starts_with(target.module + ".");
    if (holds && (closest == nullptr || target.module.size() > closest->module.size())) closest = &target;
  }
  return closest;
}

/// A name that the config lacks may be a Python module, which needs no config.
Opened open_target(const Services& services, const std::string& text) {
  const Workspace& workspace = services.workspace;
  const std::string name = text.substr(0, text.find(':'));
  const auto& targets = workspace.config.targets;
  const TargetConfig* configured = find_configured(workspace.config, name);
  const bool is_implicit = configured == nullptr && is_module_name(name);
  Opened opened{
      is_implicit ? implicit_target(name) : workspace.config.target(configured == nullptr ? name : configured->name),
      name.size() < text.size() ? text.substr(name.size() + 1) : ""};
  if (name != opened.target.name && name != opened.target.module) {
    opened.submodule = name.substr(opened.target.module.size() + 1);
    if (!opened.callable.empty()) opened.callable.insert(0, opened.submodule + ".");
  }
  try {
    TargetKind& kind = services.tools.kind(opened.target.kind);
    opened.subject = kind.open(workspace, opened.target);
    opened.subject->prepare();
  } catch (const NoSuchTarget&) {
    if (!is_implicit || targets.empty()) throw;
    throw Error(fmt::format("{} has no target '{}', and it is no Python module either", config_file, name),
                suggest(name, keys_of(targets)));
  }
  return opened;
}

/// Python cannot run an input until its object can be made, so all that is known is why not.
Finding unrunnable(const Opened& opened, const Error& problem, const std::vector<Input>& inputs) {
  Signature signature{FailureKind::exception, "unusable hook", problem.what(), "", 0, opened.callable};
  signature.seal(signature.message);
  return {.id = finding_id(opened.target.name, signature.key),
          .kind = opened.target.kind,
          .target = opened.target.name,
          .call = {opened.callable, ""},
          .status = Status::exploratory,
          .regression = Regression::not_ready,
          .reason = problem.describe(),
          .signature = signature,
          .basis = signature.basis(),
          .inputs = inputs.size()};
}

/// `scan` is null for inputs that the user gave.
void conclude(const Services& services, Opened opened, std::vector<Finding> findings, const ScanOptions* scan,
              const CaptureOptions& options, Findings& result) {
  const TargetKind& kind = services.tools.kind(opened.target.kind);
  std::ranges::stable_sort(
      findings, {}, [&](const Finding& one) { return std::pair(one.status, !kind.is_plain_slip(one.signature)); });
  for (const auto& remark : kind.remarks(findings, scan != nullptr))
    result.notes.push_back(opened.target.name + ": " + remark);
  if (scan == nullptr || scan->save)
    save_findings(services, opened.target, std::move(opened.subject), options, findings, result);
  append(result.findings, findings);
}

void scan_one(const Services& services, const std::string& name, const ScanOptions& scan, const CaptureOptions& options,
              Findings& result) {
  const Workspace& workspace = services.workspace;
  Opened opened = open_target(services, name);
  if (const auto problem = opened.callable.empty() ? std::nullopt : opened.subject->why_not_ready(opened.callable))
    throw Error(*problem);
  Strings folders = scan.inputs;
  for (const auto& folder : opened.target.corpus) folders.push_back(resolve_inside(workspace.root, folder));
  SearchOptions search{scan.time,
                       scan.seed,
                       opened.target.takes_folder ? read_folder_inputs(folders, true, result.errors)
                                                  : read_inputs(folders, result.errors),
                       opened.callable,
                       scan.exclude,
                       opened.submodule};
  const SearchResult found = opened.subject->search(search);
  for (const auto& note : found.notes) result.notes.push_back(opened.target.name + ":" + note);
  for (const auto& note : scan.lists_left_out ? found.left_out : Strings())
    result.notes.push_back(opened.target.name + ":" + note);
  if (!scan.lists_left_out && !found.left_out.empty())
    result.notes.push_back(fmt::format("{}: {} not scanned, or not to the end; --verbose says which and why",
                                       opened.target.name, count_of(found.left_out.size(), "callable")));
  Triage sorted = triage(workspace, opened.target, *opened.subject, found.candidates,
                         {.minimize_time = options.minimize_time, .are_generated = true});
  const auto unconfirmed =
      std::ranges::count_if(sorted.passing, [](const Input& input) { return input.origin.starts_with("crash-"); });
  if (unconfirmed > 0) {
    result.warnings.push_back(
        fmt::format("{}: {} stopped the fuzzer but did not fail alone; the harness may keep state between inputs",
                    opened.target.name, count_of(unconfirmed, "input")));
  }
  conclude(services, std::move(opened), std::move(sorted.findings), &scan, options, result);
}

}  // namespace

Findings save_inputs(const Services& services, const std::string& target, const Strings& paths,
                     const CaptureOptions& options) {
  const Workspace& workspace = services.workspace;
  finish_interrupted_write(workspace.root);
  for (const auto& [flag, revision] : {std::pair{"--since", options.late.since}, {"--fix", options.late.fix}}) {
    if (!revision.empty()) services.history.require_commit(flag, revision);
  }
  Findings result;
  const TargetConfig* configured = find_configured(workspace.config, target);
  std::vector<Input> given = configured != nullptr && configured->takes_folder
                                 ? read_folder_inputs(paths, false, result.errors)
                                 : read_inputs(paths, result.errors);
  if (given.empty() && !result.errors.empty()) return result;
  Opened opened = open_target(services, target);
  if (const auto problem = opened.subject->why_not_ready(opened.callable)) {
    result.findings.push_back(unrunnable(opened, *problem, given));
    return result;
  }
  std::vector<Input> inputs;
  for (auto& input : given) {
    input.call.callable = opened.callable;
    try {
      inputs.push_back(opened.subject->normalize(input));
    } catch (const Error& error) {
      result.errors.push_back(input.origin + ": " + error.describe());
    }
  }
  Triage sorted = triage(workspace, opened.target, *opened.subject, inputs, {options.minimize_time});
  const bool looks_back = !options.late.since.empty() || !options.late.fix.empty();
  if (looks_back && !sorted.passing.empty()) {
    TriageOptions late{options.minimize_time};
    for (const auto& finding : sorted.findings) late.taken.insert(finding.id);
    Triage fixed = triage_in_history(services, opened.target, *opened.subject, sorted.passing, options.late, late,
                                     result.warnings);
    append(sorted.findings, fixed.findings);
    sorted.passing = std::move(fixed.passing);
  }
  if (!sorted.passing.empty()) {
    Strings origins;
    for (const auto& input : sorted.passing) origins.push_back(input.origin);
    const Reason cause(
        fmt::format("{} did not fail{}: {}", count_of(origins.size(), "input"),
                    looks_back ? " on any commit that was tried" : "", shorten(join(origins, ", "), 300)),
        looks_back ? "name an older revision, or the fix with --fix"
                   : "check the target; if the bug is fixed already, add --since REV or --fix REV");
    result.notes.push_back(sorted.findings.empty() ? cause.describe() : cause.text);
  }
  if (given.empty())
    result.notes.push_back(Error(join(paths, ", ") + " holds no input", "name the files that fail").describe());
  conclude(services, std::move(opened), std::move(sorted.findings), nullptr, options, result);
  return result;
}

Findings scan_targets(const Services& services, const Strings& targets, const ScanOptions& scan,
                      const CaptureOptions& options) {
  Findings result;
  const Workspace& workspace = services.workspace;
  Strings names;
  ScanOptions own = scan;
  for (const auto& name : targets) {
    // After a native or command target, a folder holds its inputs.
    const auto previous = workspace.config.targets.find(names.empty() ? "" : names.back());
    const bool is_folder = previous != workspace.config.targets.end() &&
                           services.tools.kind(previous->second.kind).takes_corpus() &&
                           !workspace.config.targets.contains(name) && fs::is_directory(name);
    (is_folder ? own.inputs : names).push_back(name);
  }
  for (const auto& [name, target] :
       targets.empty() ? workspace.config.targets : std::map<std::string, TargetConfig>()) {
    if (!services.tools.kind(target.kind).needs_corpus() || !target.corpus.empty() || !scan.inputs.empty() ||
        workspace.config.targets.size() == 1) {
      names.push_back(name);
    } else {
      result.notes.push_back(name + ": not scanned: a command target needs a \"corpus\" or --inputs");
    }
  }
  if (names.empty())
    throw Error("there is no target to scan",
                "name a Python module, or add a target to pawl.json, which `pawl init` writes");
  for (const auto& name : names) {
    try {
      scan_one(services, name, own, options, result);
    } catch (const Error& error) {
      result.errors.push_back(error.describe());
    }
  }
  return result;
}

}  // namespace pawl
