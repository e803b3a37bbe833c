#include "capture/triage.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "capture/minimize.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

using Nature = Observation::Nature;

struct Failing {
  const Input* input = nullptr;
  Observation seen;
  Seconds seconds = 0;

  [[nodiscard]] const Signature& signature() const { return seen.failure.value(); }
};

/// The inputs with one signature, in the order given.
using Group = std::vector<const Failing*>;

Nature nature_of(const Observation& seen, const TriageOptions& options) {
  return seen.nature == Nature::refusal && !options.are_generated ? Nature::defect : seen.nature;
}

/// A sanitizer that has no stack left sometimes cannot print it, and does on the next run.
Observation observe(Subject& subject, const Input& input, const ProbeOptions& options) {
  constexpr int tries = 8;
  Observation seen = subject.probe(input, options);
  for (int i = 1; i < tries && seen.failure && seen.failure->lacks_its_stack(); ++i)
    seen = subject.probe(input, options);
  return seen;
}

class Examiner {
 public:
  Examiner(const Workspace& workspace, const TargetConfig& target, Subject& subject, const TriageOptions& options)
      : workspace_(workspace), target_(target), subject_(subject), options_(options) {}

  Finding examine(Group group) {
    // One input that shows a defect outweighs any number that show the same line working as documented.
    const Nature nature = std::ranges::min(group, {}, [](const Failing* one) { return one->seen.nature; })->seen.nature;
    std::erase_if(group, [&](const Failing* one) { return one->seen.nature != nature; });
    const Failing& start = *std::ranges::min(group, {}, [](const Failing* one) { return one->input->bytes.size(); });
    Finding finding = describe(group, start);

    finding.matching_replays = replay(finding, finding.witness, finding.signature).first;
    finding.replays = workspace_.config.replays;
    const bool steady = finding.matching_replays == finding.replays;
    finding.status = nature == Nature::expected           ? Status::expected
                     : nature == Nature::defect && steady ? Status::supported
                                                          : Status::exploratory;
    if (!steady && finding.reason.empty()) {
      finding.reason =
          finding.signature.kind == FailureKind::timeout
              ? fmt::format("a borderline timeout: it passed the limit of {} s, but not {} s in every replay",
                            target_.input_limit(), target_.hang_limit())
              : fmt::format("flaky: {} of {} replays matched", finding.matching_replays, finding.replays);
    }
    if (find_regression(finding) || !steady || (nature != Nature::defect && nature != Nature::inferred)) {
      finding.minimization = {finding.witness.size(), 0, 0, "it was not minimized"};
    } else {
      shrink(finding, start);
    }
    finding.log =
        subject_.readable_log(subject_
                                  .probe({finding.witness, finding.call},
                                         {finding.signature.kind == FailureKind::timeout ? 0.1 : target_.input_limit()})
                                  .log);
    return finding;
  }

 private:
  [[nodiscard]] Finding describe(const Group& group, const Failing& start) const {
    Finding finding{.id = finding_id(target_.name, start.signature().key),
                    .kind = target_.kind,
                    .target = target_.name,
                    .call = {start.input->call.callable, start.seen.property, start.input->call.file_name},
                    .reason = start.seen.nature == Nature::defect ? "" : start.seen.note,
                    .signature = start.signature(),
                    .basis = start.signature().basis(),
                    .inputs = group.size(),
                    .witness = start.input->bytes};
    for (const Failing* one : group) {
      const std::string& message = one->signature().message;
      if (!message.empty() && finding.messages.size() < max_card_messages && !is_in(message, finding.messages))
        finding.messages.push_back(message);
      // An original is replayed through the finding's own callable.
      if (one->input->call.callable == finding.call.callable && finding.originals.size() < max_stored_originals)
        finding.originals.push_back(one->input->bytes);
    }
    return finding;
  }

  /// Whether the regression's test fails as the finding does. If it passes, the finding is a second bug in that place.
  [[nodiscard]] bool covers(const Manifest& regression, const Finding& finding) const {
    const auto witness =
        regression.retired || !regression.witness ? std::nullopt : workspace_.read(regression.witness->file);
    if (!witness || *witness == finding.witness) return true;
    const Input input{*witness, regression.call};
    const auto failure = observe(subject_, input, {target_.input_limit()}).failure;
    return failure && failure->key == finding.signature.key && (!options_.is_cured || options_.is_cured(input));
  }

  /// The regression that was stored for this bug when reports were read less closely.
  [[nodiscard]] std::optional<Manifest> coarser_regression(const Finding& finding) const {
    for (const auto& file :
         finding.signature.coarser.empty() ? Strings() : manifest_paths(workspace_.root, workspace_.config)) {
      auto old = load_manifest(workspace_.root, workspace_.config, fs::path(file).stem());
      if (!old || old->target != target_.name || old->signature.key == finding.signature.key ||
          !old->is_bug(finding.signature, workspace_.config.layout))
        continue;
      const auto witness = workspace_.read(old->witness.value().file);
      const bool had_this_input =
          witness == finding.witness || (old->original && old->original->sha256 == sha256(finding.witness));
      if (had_this_input || (witness && !old->retired && covers(*old, finding))) return old;
    }
    return std::nullopt;
  }

  /// Gives the finding the first ID of its signature that is free, or whose regression covers it.
  bool find_regression(Finding& finding) const {
    try {
      finding.manifest = coarser_regression(finding);
      if (finding.manifest) finding.id = finding.manifest->id;
      for (int number = 2; !finding.manifest; ++number) {
        finding.manifest = load_manifest(workspace_.root, workspace_.config, finding.id);
        if (finding.manifest ? covers(*finding.manifest, finding) : !options_.taken.contains(finding.id)) break;
        finding.id = finding_id(target_.name, fmt::format("{}#{}", finding.signature.key, number));
        finding.manifest.reset();
      }
    } catch (const Error& error) {
      finding.regression = Regression::not_ready;
      finding.reason = error.describe();
      return true;
    }
    if (!finding.manifest) return false;
    finding.regression = Regression::known;
    finding.reason = finding_of(*finding.manifest).reason;
    finding.basis = finding.manifest->basis;
    return true;
  }

  /// How many runs of `bytes` match `first`, and the signature of the last. A hang must outlast a longer limit.
  std::pair<int, Signature> replay(const Finding& finding, const std::string& bytes,
                                   const std::optional<Signature>& first) {
    const bool is_hang = finding.signature.kind == FailureKind::timeout;
    std::vector<std::optional<Signature>> seen(workspace_.config.replays);
    parallel_for(seen.size(), is_hang ? workspace_.config.replays : 1, [&](std::size_t i) {
      seen[i] =
          observe(subject_, {bytes, finding.call}, {is_hang ? target_.hang_limit() : target_.input_limit()}).failure;
    });
    const Signature reference = first.value_or(seen.front().value_or(Signature()));
    const auto matches = [&](const std::optional<Signature>& one) {
      return one && one->key == finding.signature.key && one->replays(reference);
    };
    return {static_cast<int>(std::ranges::count_if(seen, matches)), reference};
  }

  void shrink(Finding& finding, const Failing& start) {
    show_progress("minimizing " + finding.signature.headline());
    // A candidate that hangs is not this bug, and must not use up the budget.
    const Seconds limit = finding.signature.kind == FailureKind::timeout
                              ? target_.input_limit()
                              : std::min(target_.input_limit(), 1 + 10 * start.seconds);
    const StillFails still_fails = [&](const std::string& bytes) {
      const Observation seen =
          observe(subject_, {bytes, finding.call}, {limit, finding.signature.type == "memory-leak"});
      return seen.failure && seen.failure->key == finding.signature.key &&
             nature_of(seen, options_) == start.seen.nature && seen.property == start.seen.property &&
             (!options_.is_cured || options_.is_cured({bytes, finding.call}));
    };
    const std::string small = target_.takes_folder ? minimize_folder(finding.witness, still_fails,
                                                                     options_.minimize_time, finding.minimization)
                                                   : minimize(finding.witness, still_fails, subject_.takes_json_only(),
                                                              options_.minimize_time, finding.minimization);
    if (small == finding.witness) return;
    if (const auto [matching, signature] = replay(finding, small, std::nullopt); matching == finding.replays) {
      finding.witness = small;
      finding.signature = signature;
    } else {
      finding.minimization.stopped = "the smaller input did not fail in every replay, so the original is kept";
    }
  }

  const Workspace& workspace_;
  const TargetConfig& target_;
  Subject& subject_;
  const TriageOptions& options_;
};

}  // namespace

Triage triage(const Workspace& workspace, const TargetConfig& target, Subject& subject,
              const std::vector<Input>& inputs, const TriageOptions& options) {
  std::vector<Failing> runs(inputs.size());
  std::atomic<std::size_t> done{0};
  const auto run_one = [&](std::size_t i) {
    if (runs[i].seen.failure) return;
    const Stopwatch watch;
    runs[i] = {&inputs[i], observe(subject, inputs[i], {target.input_limit()}), watch.elapsed()};
    runs[i].seen.log = std::string();
    runs[i].seen.nature = nature_of(runs[i].seen, options);
    show_progress(fmt::format("{}: ran {} of {}", target.name, std::min(++done, inputs.size()),
                              count_of(inputs.size(), "input")));
  };
  parallel_for(inputs.size(), workspace.threads, run_one);
  const auto passing =
      pick(inputs, where(all_positions(inputs.size()), [&](std::size_t i) { return !runs[i].seen.failure; }));
  if (!passing.empty() && subject.look_closer(passing)) parallel_for(inputs.size(), workspace.threads, run_one);

  Triage result;
  std::vector<Group> groups;
  std::map<std::string, std::size_t> positions;
  for (const auto& run : runs) {
    if (!run.seen.failure) {
      result.passing.push_back(*run.input);
      continue;
    }
    const auto [entry, is_new] =
        positions.try_emplace(run.seen.nature == Nature::refusal ? run.seen.note : run.signature().key, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&run);
  }
  result.findings.resize(groups.size());
  Examiner examiner(workspace, target, subject, options);
  parallel_for(groups.size(), workspace.threads,
               [&](std::size_t i) { result.findings[i] = examiner.examine(groups[i]); });
  return result;
}

}  // namespace pawl
