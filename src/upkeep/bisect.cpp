#include "upkeep/bisect.hpp"

#include <fmt/format.h>

#include <cstring>
#include <span>

#include "base/progress.hpp"
#include "check/inspection.hpp"
#include "proof/boundaries.hpp"
#include "tree/role.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

bool is_earlier_version(const std::string& one, const std::string& other) {
  return ::strverscmp(one.c_str(), other.c_str()) < 0;
}

class Bisector {
 public:
  Bisector(const Services& services, const Manifest& regression, std::function<void(const std::string&)> tell)
      : services_(services),
        tell_(std::move(tell)),
        git_(services.history.require_git("bisect")),
        claim_{regression, regression.signature, regression.proof} {
    result_.refs = regression.refs;
  }

  Bisection run() {
    const std::string buggy = find_buggy_commit();
    result_.id = claim_.test.id;
    result_.introduced = describe(find_introduction(buggy));
    if (result_.affected_since != result_.introduced.id)
      result_.warnings.push_back(
          fmt::format("releases count as affected from {}, which has the lines that the fix mends",
                      short_commit(result_.affected_since)));
    if (const std::string fix = find_fix(buggy); !fix.empty()) result_.fixed = describe(fix);
    result_.failure = claim_.bug.headline();
    result_.origin = git_.public_address();
    find_releases();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Bisection::Commit describe(const std::string& commit) const { return {commit, git_.subject(commit)}; }

  Presence presence_on(const std::string& commit) {
    if (const auto known = presences_.find(commit); known != presences_.end()) return known->second;
    show_progress("trying " + short_commit(commit));
    const TestRun run = services_.prover.run_on(services_.workspace, commit, {claim_}).front();
    const Presence presence = run.ended_green()                                          ? Presence::no_bug
                              : services_.prover.shows(services_.workspace, claim_, run) ? Presence::bug
                                                                                         : Presence::unknown;
    if (presence == Presence::unknown) result_.skipped.push_back(describe(commit));
    const std::string doubt =
        run.failure ? "it fails with " + run.failure->headline() : replace_all(run.reason.text, "\n", " ");
    const Strings answers{"has the bug", "does not have it", "cannot tell: " + shorten(doubt, 160)};
    tell_(short_commit(commit) + " " + answers.at(static_cast<std::size_t>(presence)));
    return presences_[commit] = presence;
  }

  /// Old commits get today's tests, so a change to those or to prose cannot bring or end the bug.
  [[nodiscard]] bool can_matter(const std::string& commit) const {
    const Strings parents = git_.parents(commit);
    return parents.empty() ||
           std::ranges::any_of(services_.history.files_of({parents.front(), commit}), [&](const std::string& file) {
             const Role role = role_of(services_.config(), file);
             return role == Role::product || (role == Role::other && !file.starts_with(".git"));
           });
  }

  /// The ends of the line are given: its first commit has the bug, and what comes after its last has not.
  Boundary walk(const Strings& line, const char* event) {
    const auto look = [&](std::size_t position, const Positions&) { return std::vector{presence_on(line[position])}; };
    const Boundary boundary = find_boundaries({0}, {0, line.size()}, Presence::bug, look).at(0);
    if (const std::size_t between = boundary.high - boundary.low - 1; between > 0) {
      result_.warnings.push_back(fmt::format(
          "the bug may have {} in {} next to {}, on which the test cannot tell", event,
          between == 1 ? "the commit" : "one of the " + count_of(between, "commit"), short_commit(line[boundary.low])));
    }
    return boundary;
  }

  std::string find_buggy_commit() {
    std::string head = git_.resolve("HEAD").value();
    const auto recorded = claim_.proof.on_commit ? git_.resolve(claim_.proof.commit) : std::nullopt;
    if (recorded && presence_on(*recorded) == Presence::bug)
      return git_.is_ancestor(*recorded, head) ? *recorded : on_this_branch(*recorded);
    if (presence_on(head) == Presence::bug) return head;
    const Evidence evidence = services_.prover.prove(services_.workspace, {claim_}, {.by_undo = false}).front();
    if (evidence.holds()) return evidence.proof.commit;
    const Reason reason =
        explain(claim_, evidence, services_.layout())
            .within("no commit is known on which the test shows its bug: ", "see `pawl prove " + claim_.test.id + "`");
    throw Error(reason.text, reason.next);
  }

  /// After a squash or a rebase, the recorded commit is no part of the history that was released.
  std::string on_this_branch(const std::string& recorded) {
    const auto fork = git_.merge_base(recorded, git_.resolve("HEAD").value());
    return fork && presence_on(*fork) == Presence::bug ? *fork : recorded;
  }

  std::string find_introduction(const std::string& buggy) {
    Strings line{buggy};
    for (Strings parents; !(parents = git_.parents(line.back())).empty();) line.push_back(parents.front());
    std::erase_if(line, [&](const std::string& commit) { return !can_matter(commit); });
    const Boundary boundary = walk(line, "come");
    if (boundary.high == line.size() && git_.is_shallow())
      result_.warnings.push_back(
          Error("the bug may be older than this shallow clone", "fetch the history: git fetch --unshallow").describe());
    // To leave out a release that has the bug is worse than to name one too many.
    const auto untold = std::span(line).subspan(boundary.low + 1, boundary.high - boundary.low - 1);
    const auto after = std::ranges::partition_point(untold, [&](const auto& commit) { return lacks_the_fix(commit); });
    result_.affected_since = line[boundary.low + (after - untold.begin())];
    return line[boundary.low];
  }

  std::string find_fix(const std::string& buggy) {
    const auto recorded = claim_.proof.fix.empty() ? std::nullopt : git_.resolve(claim_.proof.fix);
    Strings line = services_.history.line_from(buggy);
    if (line.size() > 1 && line[1] == recorded) return line[1];
    std::erase_if(line, [&](const std::string& commit) { return commit != buggy && !can_matter(commit); });
    const Boundary boundary = walk(line, "gone");
    return boundary.high == line.size() ? "" : line[boundary.high];
  }

  /// Spares a build of each release that has the fix, or not yet the lines that it mends.
  [[nodiscard]] bool lacks_the_fix(const std::string& commit) const {
    try {
      Overlay files;
      Undo fix;
      for (const auto& hunk : claim_.proof.undo) {
        files[hunk.file] = services_.history.state(commit, hunk.file);
        if (hunk.scope != Hunk::Scope::lines) continue;
        Hunk& forward = fix.emplace_back(hunk);
        std::swap(forward.fixed, forward.buggy);
      }
      // Applying the fix finds its lines in another layout too.
      const Workspace then = services_.workspace.trial(files);
      return std::ranges::any_of(place_undo(then, claim_.proof.undo).placed, &PlacedHunk::is_undone) ||
             std::ranges::any_of(place_undo(then, fix).placed,
                                 [](const PlacedHunk& one) { return one.is_exact && !one.is_undone(); });
    } catch (const Error&) {
      return false;  // Nor could the test be run there.
    }
  }

  /// For a commit that is rid of the bug without descending from its fix.
  void note_other_fix(const std::string& cured) {
    if (std::ranges::any_of(result_.other_fixes, [&](const std::string& fix) { return git_.is_ancestor(fix, cured); }))
      return;
    const std::string fork = git_.merge_base(result_.fixed.value().id, cured).value();
    Strings line;
    for (Strings next{cured}; !next.empty() && !git_.is_ancestor(next.front(), fork);
         next = git_.parents(next.front())) {
      if (can_matter(next.front())) line.push_back(next.front());
    }
    line.push_back(fork);
    std::ranges::reverse(line);
    const auto look = [&](std::size_t position, const Positions&) { return std::vector{presence_on(line[position])}; };
    if (line.size() > 1)
      result_.other_fixes.push_back(line[find_boundaries({0}, {0, line.size() - 1}, Presence::bug, look).at(0).high]);
  }

  Strings affected_among(const std::map<std::string, std::string>& commits) {
    const std::string end = result_.fixed ? result_.fixed->id : git_.resolve("HEAD").value();
    Strings names;
    for (const auto& [name, commit] : commits) {
      const bool is_between =
          git_.is_ancestor(result_.affected_since, commit) && !(result_.fixed && git_.is_ancestor(end, commit));
      const bool is_before_end = git_.is_ancestor(commit, end);
      // A branch may hold a backport of the fix or of the bug, or a revert.
      const bool has_bug = is_between ? is_before_end || presence_on(commit) != Presence::no_bug
                                      : !git_.is_ancestor(commit, result_.affected_since) && lacks_the_fix(commit) &&
                                            presence_on(commit) == Presence::bug;
      if (has_bug) names.push_back(name);
      if (is_between && !has_bug && result_.fixed) note_other_fix(commit);
      if (has_bug && !is_before_end && presence_on(commit) == Presence::unknown)
        result_.warnings.push_back(name + " counts as affected by its history alone: the test cannot tell there");
    }
    std::ranges::sort(names, is_earlier_version);
    return names;
  }

  void find_releases() {
    const auto tags = git_.tags();
    result_.affected_tags = affected_among(tags);
    result_.guessed_tags = where(result_.affected_tags, [&](const std::string& name) {
      const auto seen = presences_.find(tags.at(name));
      return seen == presences_.end() ? !git_.is_ancestor(result_.introduced.id, tags.at(name))
                                      : seen->second != Presence::bug;
    });
    std::map<std::string, std::string> branches;
    for (const auto& name : git_.branches()) {
      if (const auto commit = git_.resolve(name); commit && !name.ends_with("/HEAD"))
        branches[name.substr(name.find('/', std::strlen("refs/")) + 1)] = *commit;
    }
    result_.affected_branches = affected_among(branches);
    std::string& first = result_.fixed_in;
    for (const auto& [name, commit] : tags) {
      if (!result_.fixed || !git_.is_ancestor(result_.fixed->id, commit)) continue;
      const bool is_later = !first.empty() && tags.at(first) != commit && git_.is_ancestor(tags.at(first), commit);
      if (first.empty() || (!is_later && (is_earlier_version(name, first) ||
                                          (tags.at(first) != commit && git_.is_ancestor(commit, tags.at(first))))))
        first = name;
    }
  }

  const Services& services_;
  std::function<void(const std::string&)> tell_;
  const Git& git_;
  Claim claim_;
  std::map<std::string, Presence> presences_;
  Bisection result_;
};

}  // namespace

Bisection bisect(const Services& services, const std::string& prefix,
                 const std::function<void(const std::string&)>& tell) {
  const Inspected entry = inspect_manifests(services, manifests_named(services.workspace, {prefix})).front();
  if (!entry.can_run()) {
    throw Error(fmt::format("{} is {}, so its test cannot be run: {}", entry.row.id, to_string(entry.verdict()),
                            entry.row.judgement.reason.text),
                entry.row.judgement.reason.within("", "name an intact regression").next);
  }
  return Bisector(services, entry.current(), tell).run();
}

}  // namespace pawl
