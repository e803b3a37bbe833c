#include "proof/trials.hpp"

#include <cmath>

namespace pawl {
namespace {

int hang_limit(const Case& one) {
  if (one.claim.test.time_limit > 0 && one.claim.bug.kind == "timeout") return one.claim.test.time_limit;
  return static_cast<int>(std::ceil(3 + 10 * one.evidence.green.seconds));
}

Overlay without_other_tests(const Workspace& tree, Framework& framework, const Trials::Focus& focus) {
  Overlay overlay;
  for (auto& [file, text] : framework.without_other_tests(tree, focus.tests, focus.files))
    overlay[file] = {std::move(text)};
  return overlay;
}

}  // namespace

std::optional<Trials> Trials::focused_on(const Cases& cases) const {
  constexpr std::ptrdiff_t worth_a_build = 20'000;  // Characters of code, or some hundred assertions.
  Trials focused = *this;
  std::set<std::string> files;
  for (const Case* one : cases) {
    append(focused.focus.tests, std::vector{one->claim.test.test, one->claim.at_fix.value_or(one->claim.test.test)});
    if (one->claim.earlier) focused.focus.tests.push_back(one->claim.earlier->test.test);
    files.insert(one->claim.loaded.begin(), one->claim.loaded.end());
  }
  if (files.empty()) return std::nullopt;
  focused.focus.files.assign(files.begin(), files.end());
  const auto code_in = [](const FileState& file) {
    return std::ssize(file.bytes) - std::ranges::count(file.bytes, ' ');
  };
  std::ptrdiff_t spared = 0;
  for (const auto& [file, state] : without_other_tests(tree, framework(*cases.front()), focused.focus))
    spared += code_in(tree.state(file)) - code_in(state);
  const bool is_fit = spared >= worth_a_build &&
                      std::ranges::all_of(focused.run(tree.trial(), cases, Patience::usual), &TestRun::ended_green);
  return is_fit ? std::optional(focused) : std::nullopt;
}

std::vector<TestRun> Trials::run(const Workspace& where, const Cases& cases, Patience patience) const {
  if (cases.empty()) return {};
  std::vector<Manifest> tests;
  std::vector<TestJob> jobs;
  tests.reserve(cases.size());
  for (const Case* one : cases) {
    // Old code cannot be held to today's receipt. The two runs are the receipt.
    Manifest& test = tests.emplace_back(one->claim.test);
    test.signature = one->claim.bug;
    test.receipt = {.detector = test.receipt.detector,
                    .check = test.receipt.check,
                    .allowed = test.receipt.allowed,
                    .compiler = test.receipt.compiler};
    const bool is_hang = test.signature.kind == "timeout";
    const bool is_short = patience == Patience::short_if_hang ? test.signature.kind.empty()
                                                              : patience == Patience::short_always && !is_hang;
    jobs.push_back({&test, first_seed, is_short ? hang_limit(*one) : time_limit(tree.config, test)});
  }
  const RunOptions how{.observe = true, .choice = where.staged.empty() ? options.choice : Choice::tests};
  if (focus.files.empty()) return runner.run(where, jobs, how);
  return runner.run(where.trial(without_other_tests(where, framework(*cases.front()), focus)), jobs, how);
}

bool Trials::lacks_name(const Claim& claim, const TestRun& run) const {
  if (!run.failure || !claim.test.is_own_failure(*run.failure, tree.config.layout)) return false;
  const Framework::Lack lack = tools.framework(claim.test).lacks_name(*run.failure);
  const bool may_be_the_bug = claim.bug.kind.empty() ? !options.suspects_new_api : claim.bug.type == run.failure->type;
  return lack == Framework::Lack::yes || (lack == Framework::Lack::maybe && !may_be_the_bug);
}

bool Trials::shows_bug(const Claim& claim, const TestRun& run, Likeness likeness) const {
  if (!run.failure) return false;
  const Signature& seen = *run.failure;
  const Signature& bug = claim.bug;
  const Layout& layout = tree.config.layout;
  if (bug.kind.empty()) return !lacks_name(claim, run);
  if (seen.key == bug.key || seen.is_renamed(bug) || (seen.kind == "timeout" && bug.kind == "timeout")) return true;
  const auto is_recorded = [&](const Signature& one) { return one.key == bug.key || one.is_renamed(bug); };
  if (std::ranges::any_of(seen.coarser, is_recorded) || (seen.lacks_its_stack() && seen.type == bug.type)) return true;
  if (bug.file.empty()) return Manifest{.signature = bug, .witness = WitnessRef()}.is_bug(seen, layout);
  if (likeness == Likeness::same_statement) return false;
  if (claim.test.adopted() && claim.test.is_own_failure(seen, layout))
    return (claim.any_assertion || claim.test.is_own_failure(bug, layout)) && !lacks_name(claim, run);
  return likeness == Likeness::same_function && seen.type == bug.type && seen.file == bug.file &&
         seen.function == bug.function;
}

void Trials::prove(Case& one, Evidence::Pair pair, TestRun red) const {
  Evidence& evidence = one.evidence;
  evidence.outcome = Evidence::Outcome::proved;
  evidence.pair = pair;
  evidence.fails_elsewhere = !shows_bug(one.claim, red, Likeness::same_statement) &&
                             red.failure.value().kind == "assertion" &&
                             (pair == Evidence::Pair::commits || one.claim.proof.undo.empty());
  if (one.claim.bug.kind.empty() && red.failure.value().kind == "timeout")
    one.claim.test.time_limit = evidence.time_limit = hang_limit(one);
  evidence.red = std::move(red);
}

Workspace Trials::earlier_tree(const Claim& claim) const {
  const Claim::Earlier& earlier = claim.earlier.value();
  Strings files = claim.surroundings;
  for (const Manifest* test : {&claim.test, &earlier.test}) {
    append(files, keys_of(test->binding.files));
    if (test->witness) files.push_back(test->witness->file);
  }
  Workspace then = tree.trial();
  for (const auto& file : files) {
    FileState& state = then.staged[file] = history.state(earlier.commit, file);
    state.bytes =
        tools.framework(claim.test).with_tests_of(file, tree.state(file).bytes, state.bytes).value_or(state.bytes);
  }
  then.config = history.config_at(earlier.commit).value_or(tree.config);
  return then;
}

}  // namespace pawl
