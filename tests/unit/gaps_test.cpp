#include <gtest/gtest.h>

#include <random>

#include "check/fix_messages.hpp"
#include "gaps/seeds.hpp"
#include "inputs/aim.hpp"

namespace pawl {
namespace {

TEST(FixMessages, FixesAreToldFromOtherChanges) {
  for (const char* subject :
       {"fix(io)!: close the file", "Reject empty keys", "[io] Don't close twice", "Lines should end in LF",
        "parser: Avoid a crash on empty input", "bugfix in Bits", "Bound the scan (CVE-2026-1234)",
        "Handle tabs (closes #12)", "Add a missing check for overflow", "Avoid KeyError", "Properly escape quotes",
        "Add a NULL check to free_item", "Check for nil maps", R"x(Revert "Revert "Fix a crash"")x",
        R"x(Revert "Be lax" (closes #5))x"})
    EXPECT_TRUE(reads_as_fix(subject, subject)) << subject;
  for (const char* subject :
       {"feat: fix up names on request", "Add a prefix option", "Update the fixtures", "Add tables (fixes #3)",
        "[cli] Add a crash reporter", "Use fixed-size buffers", "Fix: typo", "Fix lint warnings", "[New] Reject more",
        "docs(api): fix a link", "See #4", R"x(Revert "Fix a crash (closes #3)")x", "revert: fix(io): close the file"})
    EXPECT_FALSE(reads_as_fix(subject, subject)) << subject;
  EXPECT_TRUE(reads_as_fix("Check the length", "Check the length\n\nResolves: #9\n"));
}

TEST(FixMessages, OnlyWhatCallsItselfSomethingElseIsNeverAFix) {
  EXPECT_EQ(calling_in("Fix a typo", ""), Calling::nothing);
  EXPECT_EQ(calling_in("Sort by name", ""), Calling::nothing);
  EXPECT_EQ(calling_in("Add a depth to prevent exhaustion", ""), Calling::nothing);
  EXPECT_EQ(calling_in("Refactor the parser", ""), Calling::something_else);
  EXPECT_EQ(calling_in("Make helpers private. Deprecate their old names", ""), Calling::something_else);
  EXPECT_EQ(calling_in("Sort by name. Add tests", ""), Calling::nothing);
  EXPECT_EQ(calling_in("Reject empty keys. Rename a helper", ""), Calling::fix);
}

TEST(Seeds, AnInputIsFoundWhereverItStandsInAMessage) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string input = "[";
    for (std::size_t left = 1 + random() % 8; left > 0; --left) input += std::string_view("a1?:{]\\\xff")[random() % 8];
    for (const std::string& body :
         {"It fails on " + input + " too", "Try `" + input + "`.", "```\n  " + input + "\n```"})
      EXPECT_TRUE(is_in(input, examples_in("Fix it\n\n" + body + "\n"))) << body;
  }
}

TEST(Aim, AnyQuotedTextIsALiteralOfTheFix) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    std::string quoted;
    for (std::size_t left = 1 + random() % 8; left > 0; --left) {
      const char letter = std::string_view("a1 \"'\\`\n\xff")[random() % 9];
      text += letter;
      quoted += letter == '\n'                    ? "\\n"
                : letter == '"' || letter == '\\' ? std::string{'\\', letter}
                                                  : std::string(1, letter);
    }
    EXPECT_TRUE(is_in(text, literals_of({.text = {"if (is(\"" + quoted + "\")) return;"}}))) << quoted;
  }
}

}  // namespace
}  // namespace pawl
