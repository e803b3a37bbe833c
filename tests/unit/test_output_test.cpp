#include <gtest/gtest.h>

#include "frameworks/batch.hpp"
#include "frameworks/failed_checks.hpp"
#include "frameworks/tap.hpp"
#include "frameworks/tools/npm_scripts.hpp"
#include "generate.hpp"
#include "store/cache.hpp"

namespace pawl {
namespace {

using CaseState = ReportedCase::Status;

Strings texts_of_checks(const std::string& output) {
  Strings texts;
  for (const auto& check : find_failed_checks(output, "tests/checks.c"))
    texts.push_back(steady_text(check.text, "/project"));
  return texts;
}

TEST(FailedChecks, AreFoundInTheUsualForms) {
  EXPECT_EQ(texts_of_checks("tests/checks.c:3:one:PASS\ntests/checks.c:9:ten:FAIL: Expected 90 Was 100\n"),
            Strings{"ten:FAIL: Expected 90 Was 100"});
  EXPECT_EQ(texts_of_checks("cc -o checks checks.c\n./checks\nline 7: price(10) == 90 failed\nmake: *** Error 1\n"),
            Strings{"line *: price(10) == 90 failed"});
  EXPECT_EQ(texts_of_checks("81 price(10) == 90 - FAILED\nTests failed: 1\n"), Strings{"price(10) == 90 - FAILED"});
  EXPECT_EQ(texts_of_checks("a: expected 1, got 2\nb: expected 3, got 4 (12 ms)\n7 passed, 2 failed\n"),
            (Strings{"a: expected 1, got 2", "b: expected 3, got 4"}));
  EXPECT_EQ(texts_of_checks("ERROR: it differs\n2c2\n< 90\n---\n> 100\n7d6\n< 2\n"), (Strings{"< 90\n> 100", "< 2"}));
  EXPECT_EQ(texts_of_checks("--- want\n+++ have\n@@ -1,2 +1,2 @@\n 10\n-90\n+100\n"), Strings{"-90\n+100"});
}

TEST(FailedChecks, SayTheSameWhereverTheTreeAndItsBuildAre) {
  const fs::path copy = cache_home() / "0123/native-0";
  const std::string said = "read " + (copy / "tree/a.txt").native() + " and " + (copy / "build/b.txt").native();
  EXPECT_EQ(steady_text(said, copy / "tree"), "read a.txt and /tmp/*");
}

TEST(FailedChecks, DoNotDependOnTheirNeighbours) {
  for_seeds(200, [](Dice& dice) {
    std::string output;
    Strings wanted;
    for (std::size_t row = 0, rows = 1 + dice.below(30); row < rows; ++row) {
      const std::string name = "case_" + dice.text(6, "abcxyz");
      const bool fails = row == 0 || dice.below(3) == 0;
      if (fails) wanted.push_back(name + ": got " + std::to_string(dice.below(1000)));
      output += (fails ? wanted.back() : name + " ... ok") + "\n";
    }
    EXPECT_EQ(texts_of_checks(output + std::to_string(wanted.size()) + " failed\n"), wanted);
  });
}

TEST(TestOutput, AnyBytesCanBeRead) {
  for_seeds(300, [](Dice& dice) {
    const std::string text = dice.below(2) == 0 ? dice.text(200) : dice.text(200, "not ok 1-#\n@+<:c.");
    EXPECT_LE(find_failed_checks(text, "a.c").size(), split_lines(text).size());
    EXPECT_LE(read_tap(text).size(), split_lines(text).size());
  });
}

TEST(Tap, GivesEachPointButNoParent) {
  const auto cases = read_tap(
      "TAP version 13\r\n    ok 1 - one\r\n    not ok 2 - ten\r\n    # got 100\r\nnot ok 1 - price\r\n"
      "ok 2 - boxes # SKIP no database\r\nnot ok 3 - later # TODO\r\n1..3\r\n");
  ASSERT_EQ(cases.size(), 4U);
  EXPECT_EQ(cases[0].status, CaseState::passed);
  EXPECT_EQ(cases[1].status, CaseState::failed);
  EXPECT_EQ(cases[1].said, "ten\n# got 100");
  EXPECT_EQ(cases[2].path, Strings{"boxes"});
  EXPECT_EQ(cases[2].status, CaseState::skipped);
  EXPECT_EQ(cases[3].status, CaseState::skipped);
}

TEST(Tap, FollowsItsSpecification) {
  const auto read = [](const std::string& output) {
    TapReader reader;
    for (const auto& line : split_lines(output)) reader.read(line);
    return reader;
  };
  const TapReader whole = read(
      "1..3\n    ok 1 - ten\n    1..1\nok 1 - price\nok 2 - issue \\# todo\n  ---\n  got: |\n    not ok 1\n  "
      "...\nok\n");
  EXPECT_EQ(whole.problem(), "");
  ASSERT_EQ(whole.cases().size(), 3U);
  EXPECT_EQ(whole.cases()[0].path, (Strings{"price", "ten"}));
  EXPECT_EQ(whole.cases()[1].path, Strings{"issue # todo"});
  EXPECT_EQ(whole.cases()[1].status, CaseState::passed);
  EXPECT_EQ(read("1..2\nok 1\n").problem(), "it planned 2 tests, and ran 1");
  EXPECT_EQ(read("ok 1\nBail out! no database\n").problem(), "Bail out! no database");
}

std::string call_in(const Json& scripts) { return find_tool_calls({{"scripts", scripts}}, "test/a.js").at(0).line; }

TEST(NpmScripts, DropWhatSelectsReportsOrLints) {
  EXPECT_EQ(call_in({{"test", "mocha --require test/env --reporter spec --check-leaks test/ other/"}}),
            R"(mocha --require test/env --check-leaks "$@")");
  EXPECT_EQ(call_in({{"test", "eslint . && npm run unit -- --silent && codecov"},
                     {"unit", "cross-env TZ='A B' c8 --reporter lcov jest -c j.json --coverage"}}),
            ": && sh -c " + shell_quote(R"(env TZ='A B' jest -c j.json --silent "$@")") + R"( sh "$@" && :)");
  EXPECT_EQ(call_in({{"test", "node --import tsx --test 'test/**/*.js'"}}), R"(node --import tsx "$@")");
  EXPECT_EQ(call_in({{"test", "jest -t slow -u"}}), R"(jest "$@")");
}

TEST(NpmScripts, KeepEveryOtherWord) {
  for (const std::string script : {"dotenv -e .env.test -- node", "env-cmd -f .env.test node", ". ./.env.test && node",
                                   "export A=1 ; node", "[ -f .env.test ] || exit 1 ; node"})
    EXPECT_EQ(call_in({{"test", script + " --test"}}), script + R"( "$@")");
  for (const std::string script : {"mocha -t 5000 --ui tdd -u bdd", "nyc --require ts-node/register mocha",
                                   "node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest 2>&1"})
    EXPECT_EQ(call_in({{"test", script}}), script + R"( "$@")");
  EXPECT_EQ(call_in({{"test", "npm run db && with-env npm run unit; stop-db"}, {"db", "start-db"}, {"unit", "jest"}}),
            R"(npm run db && with-env sh -c 'jest "$@"' sh "$@" ; stop-db)");
}

TEST(NpmScripts, KnowWhenTheyCannotSeeTheTool) {
  EXPECT_TRUE(has_unknown_test_command({{"scripts", {{"test", "./run-tests.sh"}}}}, "test/a.js"));
  EXPECT_FALSE(has_unknown_test_command({{"scripts", {{"test", "xo && node test/a.js"}}}}, "test/a.js"));
}

/// A tool whose tests do as their names say.
ToolRun run_by_names(const std::vector<TestRef>& tests) {
  ToolRun run;
  std::vector<ReportedCase>& cases = run.cases.emplace();
  for (const auto& test : tests) {
    const bool stops = test.name.starts_with("crash") || test.name.starts_with("hang");
    const bool fails = test.name.starts_with("fail");
    cases.push_back({{test.name}, stops ? CaseState::running : fails ? CaseState::failed : CaseState::passed});
    if (stops || fails)
      run.process.end = {test.name.starts_with("hang") ? Termination::Kind::timed_out : Termination::Kind::exited, 1};
    if (stops) break;
  }
  return run;
}

TEST(Batch, GivesEachTestWhatItWouldGetAlone) {
  for_seeds(300, [](Dice& dice) {
    std::vector<TestSpec> tests(1 + dice.below(12));
    std::vector<TestJob> jobs;
    std::size_t most_processes = 1;
    for (auto& test : tests) {
      test.test = {"file", dice.pick(Strings{"pass", "pass", "pass", "fail", "crash", "hang"}) + dice.text(1, "ab")};
      jobs.push_back({.regression = &test, .is_alone = dice.below(8) == 0});
      if (jobs.back().is_alone || test.test.name.starts_with("crash")) most_processes += 1;
      if (test.test.name.starts_with("hang")) most_processes += 2;
    }
    std::size_t processes = 0;
    const Driver driver{[&](const std::vector<TestRef>& some, const TestJob&) {
                          ++processes;
                          return run_by_names(some);
                        },
                        [](const TestRef& test, const ReportedCase& one) { return one.path.front() == test.name; }};
    std::set<std::size_t> settled;
    run_company(driver, jobs, all_positions(jobs.size()), [&](std::size_t i, const ToolRun& run) {
      const ToolRun alone = run_by_names({tests[i].test});
      settled.insert(i);
      ASSERT_EQ(run.cases.value().size(), 1U);
      EXPECT_EQ(run.cases.value().front().status, alone.cases.value().front().status);
      EXPECT_EQ(is_cut_off(run.process.end), is_cut_off(alone.process.end));
    });
    EXPECT_EQ(settled.size(), jobs.size());
    EXPECT_LE(processes, most_processes);
  });
}

TEST(Batch, WaitsOnlyOnceForAFileThatCannotBeSplit) {
  const std::vector<TestSpec> tests{{.test = {"file", "one"}}, {.test = {"file", "two"}}};
  const std::vector<TestJob> jobs{{.regression = &tests.front()}, {.regression = &tests.back()}};
  int processes = 0;
  const Driver driver{
      .run =
          [&](const std::vector<TestRef>&, const TestJob&) {
            ++processes;
            return ToolRun{{{Termination::Kind::timed_out}, "", ""},
                           std::vector<ReportedCase>{{{"one"}, CaseState::passed}}};
          },
      .owns = [](const TestRef& test, const ReportedCase& one) { return one.path.front() == test.name; },
      .runs_whole_files = true};
  int late = 0;
  run_company(driver, jobs, {0, 1},
              [&](std::size_t, const ToolRun& run) { late += is_cut_off(run.process.end) ? 1 : 0; });
  EXPECT_EQ(std::pair(processes, late), std::pair(1, 2));
}

}  // namespace
}  // namespace pawl
