#include "upkeep/bisect.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/progress.hpp"
#include "check/inspection.hpp"
#include "proof/boundaries.hpp"

namespace pawl {
namespace {

class Bisector {
 public:
  Bisector(const Services& services, const Manifest& regression)
      : services_(services),
        git_(services.history.require_git("bisect")),
        claim_{regression, regression.signature, regression.proof} {}

  Bisection run() {
    const std::string buggy = find_buggy_commit();
    result_.id = claim_.test.id;
    result_.introduced = describe(find_introduction(buggy));
    if (const std::string fix = find_fix(buggy); !fix.empty()) result_.fixed = describe(fix);
    find_tags();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Bisection::Commit describe(const std::string& commit) const { return {commit, git_.subject(commit)}; }

  Sight sight_on(const std::string& commit) {
    if (const auto known = sights_.find(commit); known != sights_.end()) return known->second;
    show_progress("trying " + short_commit(commit));
    const TestRun run = services_.prover.run_on(services_.workspace, commit, {claim_}).front();
    if (run.outcome == TestRun::Outcome::not_run) {
      result_.skipped.push_back(describe(commit));
      return sights_[commit] = Sight::unknown;
    }
    return sights_[commit] = services_.prover.shows(services_.workspace, claim_, run) ? Sight::bug : Sight::no_bug;
  }

  /// The ends of the line are given: its first commit has the bug, and what comes after its last has not.
  Boundary walk(const Strings& line, const char* event) {
    const auto look = [&](std::size_t position, const Positions&) { return std::vector{sight_on(line[position])}; };
    const Boundary boundary = find_boundaries({0}, {0, line.size()}, Sight::bug, look).at(0);
    if (const std::size_t between = boundary.high - boundary.low - 1; between > 0) {
      result_.warnings.push_back(fmt::format(
          "the bug may have {} in {} next to {}, on which the test does not run", event,
          between == 1 ? "the commit" : "one of the " + count_of(between, "commit"), short_commit(line[boundary.low])));
    }
    return boundary;
  }

  std::string find_buggy_commit() {
    std::string head = git_.resolve("HEAD").value();
    const auto recorded = claim_.proof.on_commit ? git_.resolve(claim_.proof.commit) : std::nullopt;
    if (recorded && sight_on(*recorded) == Sight::bug)
      return git_.is_ancestor(*recorded, head) ? *recorded : on_this_branch(*recorded);
    if (sight_on(head) == Sight::bug) return head;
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
    return fork && sight_on(*fork) == Sight::bug ? *fork : recorded;
  }

  std::string find_introduction(const std::string& buggy) {
    Strings line{buggy};
    for (Strings parents; !(parents = git_.parents(line.back())).empty();) line.push_back(parents.front());
    const Boundary boundary = walk(line, "come");
    if (boundary.high == line.size() && git_.is_shallow())
      result_.warnings.push_back(
          Error("the bug may be older than this shallow clone", "fetch the history: git fetch --unshallow").describe());
    return line[boundary.low];
  }

  std::string find_fix(const std::string& buggy) {
    const auto recorded = claim_.proof.fix.empty() ? std::nullopt : git_.resolve(claim_.proof.fix);
    const Strings line = services_.history.line_from(buggy);
    if (line.size() > 1 && line[1] == recorded) return line[1];
    const Boundary boundary = walk(line, "gone");
    return boundary.high == line.size() ? "" : line[boundary.high];
  }

  void find_tags() {
    const std::string end = result_.fixed ? result_.fixed->id : git_.resolve("HEAD").value();
    for (const auto& [name, commit] : git_.tags()) {
      if (!git_.is_ancestor(result_.introduced.id, commit) || (result_.fixed && git_.is_ancestor(end, commit)))
        continue;
      // A tag on another branch may hold a backport of the fix.
      if (git_.is_ancestor(commit, end) || sight_on(commit) != Sight::no_bug) result_.affected_tags.push_back(name);
    }
    std::ranges::sort(result_.affected_tags, [](const std::string& one, const std::string& other) {
      return ::strverscmp(one.c_str(), other.c_str()) < 0;
    });
  }

  const Services& services_;
  const Git& git_;
  Claim claim_;
  std::map<std::string, Sight> sights_;
  Bisection result_;
};

}  // namespace

Bisection bisect(const Services& services, const std::string& prefix) {
  const Inspected entry = inspect_manifests(services, manifests_named(services.workspace, {prefix})).front();
  if (!entry.can_run()) {
    throw Error(fmt::format("{} is {}, so its test cannot be run: {}", entry.row.id, to_string(entry.verdict()),
                            entry.row.judgement.reason.text),
                entry.row.judgement.reason.within("", "name an intact regression").next);
  }
  return Bisector(services, entry.current()).run();
}

}  // namespace pawl
