#include "proof/earlier_tests.hpp"

#include "proof/commit_pair.hpp"
#include "proof/earlier_tree.hpp"
#include "proof/fix_search.hpp"
#include "proof/undo_trials.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

/// One earlier version of one test.
struct EarlierTest {
  Claim claim;  ///< Under the name that it has in its tree.
  Claim::Earlier version;
  Renames names;
  Evidence* evidence;
  bool is_bases;
  TestRun today = {};
  std::optional<Symptoms> then = {};  ///< What it saw with the undo on the code of its own commit.
};

Symptoms under_todays_names(Symptoms symptoms, const Renames& names) {
  for (Symptom& one : symptoms) {
    for (std::string* text : {&one.check, &one.failure.function}) *text = renamed(*text, names);
  }
  return symptoms;
}

/// The earlier tests that share one tree.
class EarlierRuns {
 public:
  EarlierRuns(const ProofContext& today, const std::string& commit, const Overlay& files,
              std::vector<EarlierTest> tests)
      : today_(today), context_(today), tests_(std::move(tests)) {
    context_.options = {.observes = false};
    context_.tree = today.tree.trial(files);
    if (files.contains(config_file)) context_.tree.config = today.history.config_at(commit).value_or(today.tree.config);
  }

  void run() {
    run_on_todays_code();
    for (EarlierTest& test : tests_) {
      if (!test.today.ended_green()) look_for_bug(test);
    }
    count_failing_checks();
  }

 private:
  void run_on_todays_code() {
    Claims claims;
    for (const EarlierTest& test : tests_) claims.push_back(&test.claim);
    std::vector<TestRun> runs = context_.run(context_.tree, claims);
    const auto does_not_load = [](const TestRun& run) { return run.reason.cause == Cause::does_not_load; };
    // Today's product may need today's build files, as when it has gained a source.
    if (std::ranges::all_of(runs, does_not_load) &&
        std::erase_if(context_.tree.staged, [&](const auto& file) {
          return context_.framework(*claims.front()).is_build_file(today_.tree, claims.front()->test, file.first);
        }) > 0)
      runs = context_.run(context_.tree, claims);
    int builds_left = 3;
    for (std::size_t i = 0; i < tests_.size(); ++i) {
      const Claim& claim = tests_[i].claim;
      tests_[i].today = std::move(runs[i]);
      if (!claim.is_edited || !claim.test.adopted() || !does_not_load(tests_[i].today)) continue;
      // What only the other tests of its file need must not keep it from running.
      const FileState isolated{context_.reader(claim).isolate(context_.tree, claim.test.test)};
      if (isolated == context_.tree.state(claim.test.test.file) || (context_.builds(claim) && builds_left-- <= 0))
        continue;
      tests_[i].today = context_.run(context_.tree.trial({{claim.test.test.file, isolated}}), {&claim}).front();
    }
  }

  /// Behaviour may have changed since the symptoms were stored.
  const Symptoms& seen_in_its_time(EarlierTest& test) const {
    if (test.then) return *test.then;
    Symptoms& seen = test.then.emplace();
    if (!test.claim.test.adopted()) return seen;
    ProofContext then = context_;
    then.commit = test.version.commit;
    then.tree = today_.tree.trial(today_.history.overlay_of(then.commit));
    Claim claim = test.claim;
    claim.proof = test.version.test.proof;
    claim.is_edited = true;
    const Attempt undone = proof_from(claim, try_parts(then, {&claim}).front());
    seen = undone.proof.symptoms;
    if (const auto fix = undone.holds() ? std::nullopt : recorded_change(then.history, claim.proof)) {
      const TestRun red = run_on_commit(then, fix->before, {&claim}).front();
      if (then.shows_bug(claim, red, Likeness::same_statement)) seen = red.symptoms;
    }
    return seen = under_todays_names(seen, test.names);
  }

  void look_for_bug(EarlierTest& test) const {
    Evidence& evidence = *test.evidence;
    const Symptoms seen = failing_checks(context_, test.claim, test.today);
    if (evidence.recurring || seen.empty()) return;
    // A masked value would fit whatever the check sees.
    const Symptoms stored = where(symptoms_of(context_, test.version.test, test.version.test.proof),
                                  [](const Symptom& one) { return !contains(one.value, "*"); });
    const Symptom* back = find_same_failure(under_todays_names(stored, test.names), seen);
    if (back == nullptr) back = find_same_failure(seen_in_its_time(test), seen);
    if (back != nullptr) evidence.recurring = *back;
    if (back == nullptr && test.is_bases) evidence.earlier_failure = test.today.failure;
  }

  void count_failing_checks() {
    Claims claims;
    std::vector<Undo> undos;
    std::vector<std::pair<EarlierTest*, PartTrial*>> owners;
    const auto keep_most = [](PartTrial& part, const Symptoms& failing) {
      if (count_checks(failing) > count_checks(part.failed_before)) part.failed_before = failing;
    };
    for (EarlierTest& test : tests_) {
      if (!test.claim.is_edited || !test.claim.test.adopted() || test.evidence->recurring) continue;
      const bool runs_today = test.today.ended_green() ||
                              (test.today.failure && std::ranges::all_of(test.today.symptoms, [](const Symptom& one) {
                                 return one.failure.kind == FailureKind::assertion;
                               }));
      for (PartTrial& part : test.evidence->parts) {
        if (!runs_today || part.state != Observations::Part::State::tried) {
          keep_most(part, of_part(seen_in_its_time(test), part.number));
          continue;
        }
        claims.push_back(&test.claim);
        undos.push_back(part.undo);
        owners.emplace_back(&test, &part);
      }
    }
    const std::vector<TestRun> runs = run_with_undos(context_, claims, undos);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const auto [test, part] = owners[i];
      const Symptoms failing = failing_checks(context_, test->claim, runs[i]);
      // What fails just so without the undo has nothing to do with it.
      Symptoms by_undo = unmatched(failing, test->today.symptoms, Match::certain);
      // Old lines in today's code may fail checks that never saw the bug.
      if (part->is_remade && count_checks(by_undo) > count_checks(part->failing))
        by_undo.resize(std::min(by_undo.size(), of_part(seen_in_its_time(*test), part->number).size()));
      keep_most(*part, by_undo);
    }
  }

  const ProofContext& today_;
  ProofContext context_;
  std::vector<EarlierTest> tests_;
};

/// Of all that changed since an unedited test was accepted, only shared code and the tool's settings can steer it.
Overlay what_can_steer(const ProofContext& context, const Claim& claim, Overlay files) {
  const TestReader& reader = context.reader(claim);
  const Strings runner_files = reader.runner_files(claim.test.test);
  const Workspace then = context.tree.trial(files);
  std::erase_if(files, [&](const auto& entry) {
    const std::string& file = entry.first;
    const FileState now = context.tree.state(file);
    if (role_of(context.tree.config, file) != Role::test)
      return !is_in(file, runner_files) ||
             reader.runner_settings(entry.second.bytes) == reader.runner_settings(now.bytes);
    return !is_in(file, runner_files) && (!entry.second.is_file() || context.tools.language_of(file) == nullptr ||
                                          context.tools.is_test_file(then, file));
  });
  return files;
}

std::optional<Claim> claim_then(const ProofContext& context, const EarlierTree& tree, const Overlay& files,
                                const Claim& claim, const Manifest& earlier) {
  for (TestSpec test : {static_cast<const TestSpec&>(earlier), claim.test}) {
    const auto laid = files.find(test.test.file);
    const FileState text = laid == files.end() ? context.tree.state(test.test.file) : laid->second;
    test.test.name = renamed(test.test.name, tree.names);
    // Only a run shows whether the file has a case whose name the tool puts together.
    const RunnerConfig* runner = context.tree.config.runner_of(test.test.file);
    const bool is_spelled_out = test.adopted() && (runner == nullptr || !runner->lists_cases());
    if (!text.is_file() ||
        (is_spelled_out && context.tools.reader(test).find_definition(text.bytes, test.test) == std::string::npos))
      continue;
    return Claim{.test = test,
                 .bug = claim.bug,
                 .proof = claim.proof,
                 .accepted = claim.accepted,
                 .is_edited = claim.is_edited || claim.is_gone,
                 .green = claim.green};
  }
  return std::nullopt;
}

}  // namespace

void ask_earlier_tests(const ProofContext& context, const Claims& claims, const std::vector<Evidence*>& evidence) {
  struct Group {
    std::string commit;
    Overlay files;
    std::vector<EarlierTest> tests;
  };
  TestSpecs tests;
  for (const Claim* claim : claims) tests.push_back(&claim->test);
  std::map<std::string, EarlierTree> trees;
  std::vector<Group> groups;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Claim& claim = *claims[i];
    for (const Claim::Earlier& earlier : claim.earlier) {
      const bool is_bases = &earlier == claim.earlier.data();
      try {
        if (!trees.contains(earlier.commit))
          trees[earlier.commit] = earlier_tree(context.tree, context.tools, context.history, earlier.commit, tests);
        const EarlierTree& tree = trees[earlier.commit];
        const bool is_whole = is_bases || claim.is_edited || claim.is_gone;
        const Overlay steering = is_whole ? Overlay() : what_can_steer(context, claim, tree.files);
        const Overlay& files = is_whole ? tree.files : steering;
        auto then = files.empty() ? std::nullopt : claim_then(context, tree, files, claim, earlier.test);
        if (!then) continue;
        auto group = std::ranges::find(groups, files, &Group::files);
        if (group == groups.end()) group = groups.insert(group, {earlier.commit, files});
        const auto is_asked = [&](const EarlierTest& one) { return one.evidence == evidence[i]; };
        if (std::ranges::none_of(group->tests, is_asked))
          group->tests.push_back({std::move(*then), earlier, tree.names, evidence[i], is_bases});
      } catch (const Error& error) {
        if (is_bases) evidence[i]->unchecked = error;
      }
    }
  }
  for (const Group& group : groups) {
    try {
      EarlierRuns(context, group.commit, group.files, group.tests).run();
    } catch (const Error& error) {
      for (const EarlierTest& test : where(group.tests, std::mem_fn(&EarlierTest::is_bases)))
        test.evidence->unchecked = error;
    }
  }
}

}  // namespace pawl
