#include "proof/context.hpp"

#include <cmath>

#include "base/parallel.hpp"

namespace pawl {
namespace {

int hang_limit(const Claim& claim) {
  if (claim.test.time_limit > 0 && claim.bug.kind == FailureKind::timeout) return claim.test.time_limit;
  return static_cast<int>(std::ceil(3 + 10 * claim.green.seconds));
}

/// The limit of a whole suite is far too long to wait out in each tree in which it hangs.
Seconds usual_limit(Seconds limit, const Claim& claim) {
  if (!claim.green.ended_green() || claim.bug.kind == FailureKind::timeout) return limit;
  return std::min(limit, std::ceil(60 + 20 * claim.green.seconds));
}

/// A test that was seen to outlast its whole limit need not do so on each run: the fix that saves nearly all of its
/// work is still there. An edit could make it give up and pass, so that is held to the whole limit again.
bool is_known_hang(const Claim& claim) {
  return claim.is_as_proved && claim.bug.kind == FailureKind::timeout && !claim.proof.symptoms.empty();
}

Seconds busy_limit(const Claim& claim) {
  return claim.green.ended_green() ? std::max(0.1, 20 * claim.green.seconds) : 0;
}

Overlay without_other_tests(const Workspace& tree, TestReader& reader, const ProofContext::Focus& focus) {
  Overlay overlay;
  for (auto& [file, text] : reader.without_other_tests(tree, focus.tests, focus.files))
    overlay[file] = {std::move(text)};
  return overlay;
}

}  // namespace

std::optional<ProofContext> ProofContext::focused_on(const Claims& claims) const {
  constexpr std::ptrdiff_t worth_a_build = 20'000;  // Characters of code, or some hundred assertions.
  ProofContext focused = *this;
  std::set<std::string> files;
  for (const Claim* claim : claims) {
    append(focused.focus.tests, std::vector{claim->test.test, claim->at_fix.value_or(claim->test.test)});
    for (const auto& earlier : claim->earlier) focused.focus.tests.push_back(earlier.test.test);
    files.insert(claim->green.loaded.begin(), claim->green.loaded.end());
  }
  if (files.empty()) return std::nullopt;
  focused.focus.files.assign(files.begin(), files.end());
  const auto code_in = [](const FileState& file) {
    return std::ssize(file.bytes) - std::ranges::count(file.bytes, ' ');
  };
  std::ptrdiff_t spared = 0;
  for (const auto& [file, state] : without_other_tests(tree, reader(*claims.front()), focused.focus))
    spared += code_in(tree.state(file)) - code_in(state);
  const bool is_fit =
      spared >= worth_a_build && std::ranges::all_of(focused.run(tree.trial(), claims), &TestRun::ended_green);
  return is_fit ? std::optional(focused) : std::nullopt;
}

std::vector<TestRun> ProofContext::run(const Workspace& where, const Claims& claims,
                                       const RunSettings& settings) const {
  if (claims.empty()) return {};
  const RunOptions how{.observe = options.observes,
                       .may_keep_build = options.may_keep_build,
                       .choice = where.staged.empty() ? options.choice : Choice::tests};
  std::vector<TestSpec> tests;
  std::vector<TestJob> jobs;
  tests.reserve(claims.size());
  for (const Claim* claim : claims) {
    // Old code cannot be held to today's receipt. The two runs are the receipt.
    TestSpec& test = tests.emplace_back(claim->test);
    test.signature = claim->bug;
    test.receipt = {.detector = test.receipt.detector,
                    .check = test.receipt.check,
                    .allowed = test.receipt.allowed,
                    .compiler = test.receipt.compiler};
    const bool is_short = settings.limit == Limit::short_for_new_bug
                              ? !claim->bug.is_known()
                              : settings.limit == Limit::short_unless_hang && claim->bug.kind != FailureKind::timeout;
    const bool may_be_cut_short =
        (settings.only_red_counts && !options.observes) || (settings.has_stored_undo && is_known_hang(*claim));
    jobs.push_back({&test, first_seed,
                    is_short ? hang_limit(*claim) : usual_limit(time_limit(tree.config, test), *claim),
                    settings.is_alone, may_be_cut_short ? busy_limit(*claim) : 0,
                    options.observes || settings.traced.contains(claim)});
  }
  if (focus.files.empty()) return runner.run(where, jobs, how);
  return runner.run(where.trial(without_other_tests(where, reader(*claims.front()), focus)), jobs, how);
}

bool ProofContext::lacks_name(const Claim& claim, const TestRun& run) const {
  if (!run.failure || !claim.test.is_own_failure(*run.failure, tree.config.layout)) return false;
  const Framework::Lack lack = framework(claim).lacks_name(*run.failure);
  const bool may_be_the_bug = claim.bug.is_known() ? claim.bug.type == run.failure->type : !options.suspects_new_api;
  return lack == Framework::Lack::yes || (lack == Framework::Lack::maybe && !may_be_the_bug);
}

bool ProofContext::shows_bug(const Claim& claim, const TestRun& run, Likeness least) const {
  if (!run.failure) return false;
  if (!claim.bug.is_known()) return !lacks_name(claim, run);
  if (const Symptoms& recorded = claim.proof.symptoms; !recorded.empty() && !claim.any_assertion)
    return unmatched(recorded, run.symptoms).size() < recorded.size();
  if (compare(claim.bug, *run.failure) >= least) return true;
  const auto is_own = [&](const Signature& one) { return claim.test.is_own_failure(one, tree.config.layout); };
  return least < Likeness::same_statement && claim.test.adopted() && !claim.bug.file.empty() && is_own(*run.failure) &&
         (claim.any_assertion || is_own(claim.bug)) && !lacks_name(claim, run);
}

Attempts ProofContext::by_group(const Claims& claims, const std::function<Strings(const Claim&)>& key,
                                const std::function<Attempts(const ProofContext&, const Claims&)>& attempt) const {
  Attempts attempts(claims.size());
  const auto try_group = [&](const ProofContext& context, const Positions& group) {
    try {
      Attempts made = attempt(context, pick(claims, group));
      for (std::size_t i = 0; i < group.size(); ++i) attempts[group[i]] = std::move(made[i]);
    } catch (const Error& error) {
      for (const std::size_t i : group) attempts[i] = {.obstacle = error, .proof = claims[i]->proof};
    }
  };
  std::vector<Positions> building;
  std::vector<Positions> others;
  for (const auto& [shared, group] :
       group_by(claims, [&](const Claim* one) { return std::pair(builds(*one), key(*one)); }))
    (shared.first ? building : others).push_back(group);
  ProofContext share = *this;
  share.tree.threads = std::max(1, tree.threads / std::max(1, static_cast<int>(others.size())));
  parallel_for(others.size(), tree.threads, [&](std::size_t i) { try_group(share, others[i]); });
  for (const auto& group : building) try_group(*this, group);
  return attempts;
}

Attempt proved_by(const Claim& claim, Attempt::Pair pair, Proof proof, TestRun red) {
  proof.symptoms = red.symptoms;
  const bool is_new_hang = !claim.bug.is_known() && red.failure.value().kind == FailureKind::timeout;
  return {.outcome = Attempt::Outcome::proved,
          .pair = pair,
          .proof = std::move(proof),
          .red = std::move(red),
          .time_limit = is_new_hang ? hang_limit(claim) : 0};
}

Strings same_fix(const Claim& claim) {
  return {claim.test.framework_name(), claim.test.target, claim.proof.on_commit ? claim.proof.commit : "",
          claim.proof.fix, join(claim.changed, "\n")};
}

}  // namespace pawl
