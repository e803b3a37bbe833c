#include "capture/late_inputs.hpp"

#include <fmt/format.h>

#include <bit>

#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "proof/boundaries.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

/// The target as a commit had it, with today's harness.
class OldSubject {
 public:
  /// Throws if it cannot be built.
  OldSubject(const Services& services, const TargetConfig& target, const std::string& commit, const std::string& slot) {
    Overlay overlay = services.history.overlay_of(commit);
    for (const auto& file : target.harness) overlay.erase(file);
    std::erase_if(overlay, [&](const auto& file) {
      return !file.second.is_file() && services.layout().is_test_side(file.first);
    });
    tree_ = services.workspace.trial(overlay);
    tree_.slot = slot;
    try {
      open(services, target);
    } catch (const Error&) {
      const Config old = commit.empty() ? Config() : services.history.config_at(commit).value_or(Config());
      TargetConfig then = target;
      if (!old.targets.contains(target.name) || !then.take_build_settings(old.target(target.name))) throw;
      open(services, then);
    }
  }

  Subject& get() { return *subject_; }

 private:
  void open(const Services& services, const TargetConfig& target) {
    subject_.reset();
    subject_ = services.tools.kind(target.kind).open(tree_, target);
    subject_->prepare();
  }

  Workspace tree_;
  std::unique_ptr<Subject> subject_;
};

Presence sight_of(Subject& subject, const TargetConfig& target, const Input& input) {
  const Observation seen = subject.probe(input, {target.input_limit()});
  if (!seen.failure || seen.nature == Observation::Nature::expected) return Presence::no_bug;
  return seen.nature == Observation::Nature::harness ? Presence::unknown : Presence::bug;
}

class FixFinder {
 public:
  FixFinder(const Services& services, const TargetConfig& target, Subject& today, const std::vector<Input>& inputs,
            Strings line)
      : services_(services), target_(target), today_(today), inputs_(inputs), line_(std::move(line)) {}

  /// The inputs that each change cured. The line's last version is taken to pass them all.
  std::map<Change, Positions> run(Strings& warnings) {
    Positions open = all_positions(inputs_.size());
    std::map<std::size_t, Positions> failing_at;
    const auto try_guesses = [&](const Positions& guesses) {
      for (const std::size_t position : guesses) {
        if (open.empty()) break;
        const std::vector<Presence>& presences = look(position);
        failing_at[position] = where(open, [&](std::size_t i) { return presences[i] == Presence::bug; });
        std::erase_if(open, [&](std::size_t i) { return presences[i] == Presence::bug; });
      }
    };
    try_guesses(first_guesses());
    if (!open.empty()) {
      constexpr std::size_t most = 32;
      Positions guesses = other_versions(pick(inputs_, open));
      const std::size_t left = guesses.size() - std::min(guesses.size(), most);
      guesses.resize(guesses.size() - left);
      try_guesses(guesses);
      if (!open.empty() && left > 0)
        warnings.push_back(
            Error(fmt::format("{} of the code that the input runs went untried", count_of(left, "more version")),
                  "name a later revision, or the fix with --fix")
                .describe());
    }
    std::map<Change, Positions> cured;
    for (const auto& start : failing_at) {
      for (const auto& [high, members] :
           group_by(start.second, [&](std::size_t i) { return next_pass(start.first, i); })) {
        const auto presences = [&](std::size_t position, const Positions& items) {
          return pick(look(position), items);
        };
        for (const auto& [input, boundary] :
             find_boundaries(pick(start.second, members), {start.first, high}, Presence::bug, presences, line_.size()))
          cured[{line_[boundary.low], line_[boundary.high]}].push_back(input);
      }
    }
    if (!broken_.empty()) {
      warnings.push_back(first_problem_
                             .within(fmt::format("{} could not be tried: {}; the first because ",
                                                 count_of(broken_.size(), "commit"), shorten(join(broken_, ", "), 200)))
                             .describe());
    }
    return cured;
  }

 private:
  /// Bugs are reported against releases, so the tags come first, newest first. Then ever older commits.
  [[nodiscard]] Positions first_guesses() const {
    constexpr std::size_t max_tags = 24;
    std::set<std::string> tagged;
    for (const auto& [name, commit] : services_.history.git()->tags()) tagged.insert(commit);
    const std::size_t last = line_.size() - 1;
    Positions guesses;
    for (std::size_t at = last; at-- > 0 && guesses.size() < max_tags;) {
      if (tagged.contains(line_[at])) guesses.push_back(at);
    }
    for (std::size_t back = 1; back < 2 * last; back *= 2) {
      if (const std::size_t at = last - std::min(back, last); !is_in(at, guesses)) guesses.push_back(at);
    }
    return guesses;
  }

  /// One commit for each untried version of the code that the inputs reach. Each halves the longest stretch of commits
  /// that is left, so a bug that lived for long is found soon.
  [[nodiscard]] Positions other_versions(const std::vector<Input>& inputs) const {
    std::optional<std::set<std::string>> reached;
    for (const auto& input : inputs) {
      const auto files = today_.files_run_by(input);
      if (files && !reached) reached.emplace();
      if (files) reached->insert(files->begin(), files->end());
    }
    const auto matters = [&](const std::string& file) {
      // A file that is gone may have held the code that is elsewhere now.
      if (reached && services_.workspace.state(file).is_file()) return reached->contains(file);
      return may_hold_a_fix(services_.config(), file);
    };
    Positions version(line_.size());
    for (std::size_t at = 1; at < line_.size(); ++at)
      version[at] = version[at - 1] +
                    (std::ranges::any_of(services_.history.files_of({line_[at - 1], line_[at]}), matters) ? 1 : 0);
    std::set<std::size_t> tried{version.back()};
    for (const auto& [position, presences] : seen_) {
      if (!is_in(Presence::unknown, presences)) tried.insert(version[position]);
    }
    Positions guesses;
    for (std::size_t step = std::bit_ceil(line_.size()); step > 0; step /= 2) {
      for (std::size_t back = step; back < line_.size(); back += step) {
        const std::size_t at = line_.size() - 1 - back;
        if (!seen_.contains(at) && tried.insert(version[at]).second) guesses.push_back(at);
      }
    }
    return guesses;
  }

  [[nodiscard]] std::size_t next_pass(std::size_t position, std::size_t input) const {
    const auto found = std::find_if(seen_.upper_bound(position), seen_.end(),
                                    [&](const auto& one) { return one.second[input] == Presence::no_bug; });
    return found == seen_.end() ? line_.size() - 1 : found->first;
  }

  const std::vector<Presence>& look(std::size_t position) {
    const auto [entry, is_new] = seen_.try_emplace(position, inputs_.size(), Presence::unknown);
    std::vector<Presence>& presences = entry->second;
    if (!is_new) return presences;
    show_progress("trying " + short_commit(line_[position]));
    try {
      OldSubject subject(services_, target_, line_[position], "buggy");
      parallel_for(inputs_.size(), services_.workspace.threads,
                   [&](std::size_t i) { presences[i] = sight_of(subject.get(), target_, inputs_[i]); });
    } catch (const Error& error) {
      if (broken_.empty()) first_problem_ = error;
      broken_.push_back(short_commit(line_[position]));
    }
    return presences;
  }

  const Services& services_;
  const TargetConfig& target_;
  Subject& today_;
  const std::vector<Input>& inputs_;
  Strings line_;
  std::map<std::size_t, std::vector<Presence>> seen_;
  Strings broken_;
  Reason first_problem_;
};

Strings line_to_search(History& history, const LateSearch& search) {
  if (search.fix.empty()) {
    Strings line = history.line_from(history.require_commit("--since", search.since));
    if (!history.files_of({line.back(), ""}).empty()) line.emplace_back();
    return line;
  }
  const std::string fix = history.require_commit("--fix", search.fix);
  const Strings parents = history.git()->parents(fix);
  if (parents.empty())
    throw Error("--fix: this clone has no commit before " + short_commit(fix), "fetch the history, or name another");
  return {parents.front(), fix};
}

}  // namespace

Triage triage_in_history(const Services& services, const TargetConfig& target, Subject& today,
                         const std::vector<Input>& inputs, const LateSearch& search, TriageOptions options,
                         Strings& warnings) {
  Triage result;
  std::set<std::size_t> placed;
  for (const auto& [change, members] :
       FixFinder(services, target, today, inputs, line_to_search(services.history, search)).run(warnings)) {
    try {
      OldSubject before(services, target, change.before, "buggy");
      std::optional<OldSubject> after;
      if (!change.after.empty() && !services.history.files_of({change.after, ""}).empty())
        after.emplace(services, target, change.after, "fixed");
      options.is_cured = [&](const Input& input) {
        return (!after || sight_of(after->get(), target, input) == Presence::no_bug) &&
               sight_of(today, target, input) == Presence::no_bug;
      };
      const Positions cured = where(members, [&](std::size_t i) { return options.is_cured(inputs[i]); });
      if (cured.size() < members.size())
        warnings.push_back(fmt::format("{} with {} too, so that is not the fix",
                                       count_of(members.size() - cured.size(), "input") +
                                           (members.size() - cured.size() == 1 ? " fails" : " fail"),
                                       short_commit(change.after)));
      placed.insert(members.begin(), members.end());
      for (auto& finding : triage(services.workspace, target, before.get(), pick(inputs, cured), options).findings) {
        finding.fixed = {change.before, true, change.after};
        options.taken.insert(finding.id);
        result.findings.push_back(std::move(finding));
      }
    } catch (const Error& error) {
      warnings.push_back(Reason(error).within("around " + short_commit(change.before) + ": ").describe());
    }
  }
  result.passing =
      pick(inputs, where(all_positions(inputs.size()), [&](std::size_t i) { return !placed.contains(i); }));
  return result;
}

}  // namespace pawl
