#include "model/symptom.hpp"

#include <re2/re2.h>

#include "failure/wrong_value.hpp"
#include "generate.hpp"
#include "tree/secrets.hpp"

namespace pawl {
namespace {

Symptom check_that_saw(const std::string& check, const std::string& value, const std::string& row = "") {
  return {row, {FailureKind::assertion, "AssertionError", "", "tests/a.py", 1, "test_a", check}, true, check, value};
}

TEST(Symptoms, AValueCountsAloneOrWithinALargerOne) {
  const Symptom recorded = check_that_saw("assert price(10) == 90", "100");
  EXPECT_EQ(match(recorded, check_that_saw("assert price( 10 )==90", "100")), Match::certain);
  EXPECT_EQ(match(recorded, check_that_saw("assert prices == expected", "[90, 100, 99]")), Match::likely);
  for (const char* other : {"1000", "-100", "100.5", "110"})
    EXPECT_EQ(match(recorded, check_that_saw("assert cost == 90", other)), Match::none) << other;
}

TEST(Symptoms, TermsAreNumbersWordsAndSingleSigns) {
  const RE2 term(R"((-?\d[\w.]*|[\w\x80-\xff]+|[^\s,]))", RE2::Latin1);
  for_seeds(500, [&](Dice& dice) {
    const std::string text = dice.below(4) == 0 ? dice.text(30) : dice.text(30, "-1.a_ ,'\"(\n\xc3");
    Strings expected;
    re2::StringPiece rest(text);
    for (std::string one; RE2::FindAndConsume(&rest, term, &one);) expected.push_back(one == "'" ? "\"" : one);
    EXPECT_EQ(terms_of(text), expected);
  });
}

TEST(Symptoms, RowsThatSeeTheSameValueAreCounted) {
  for_seeds(100, [](Dice& dice) {
    Symptoms recorded;
    for (std::size_t n = 0, count = 1 + dice.below(10); n < count; ++n)
      recorded.push_back(check_that_saw("assert valid(row)", dice.below(2) == 0 ? "False" : "None", std::to_string(n)));
    Symptoms seen(recorded.rbegin(), recorded.rend());
    EXPECT_EQ(unmatched(recorded, seen), Symptoms());
    const auto dropped = seen.begin() + static_cast<std::ptrdiff_t>(dice.below(seen.size()));
    const Symptoms lost{*dropped};
    seen.erase(dropped);
    EXPECT_EQ(unmatched(recorded, seen), lost);
  });
}

TEST(Symptoms, OnlyTheRecordedCheckCanSayThatACommonplaceValueIsTheBug) {
  const Symptoms recorded{check_that_saw("assert valid('a')", "False")};
  EXPECT_NE(find_same_failure(recorded, recorded), nullptr);
  EXPECT_EQ(find_same_failure(recorded, {check_that_saw("assert valid('b')", "False")}), nullptr);
  EXPECT_EQ(find_same_failure(recorded, {check_that_saw("assert valid('a')", "None")}), nullptr);
}

TEST(WrongValues, AreFoundInTheMessagesOfCommonFrameworks) {
  const std::vector<std::array<const char*, 2>> said{
      {"got 100", R"(t.Errorf("got %d", got))"},
      {"got 100, want 90", "t.Errorf(format, got, want)"},
      {"Price(10) = 100; want 90", "t.Errorf(format, got, want)"},
      {"Expected equality of these values:   price(10)     Which is: 100   90", "EXPECT_EQ(price(10), 90);"},
      {"Value of: price(10) Expected: is equal to 90   Actual: 100", "EXPECT_THAT(price(10), Eq(90));"},
      {"price(10) == 90, which is 100 == 90", "CHECK(price(10) == 90);"},
      {"assertion `left == right` failed\n  left: 90\n right: 100", "assert_eq!(90, price(10));"},
      {"Expected values to be strictly equal:\n\n100 !== 90\n", "assert.strictEqual(price(10), 90);"},
      {"expect(received).toBe(expected)\n\nExpected: 90\nReceived: 100", "expect(price(10)).toBe(90);"},
      {"expected 100 to be 90 // Object.is equality", "expect(price(10)).toBe(90);"},
      {"Expected 90 Was 100", "TEST_ASSERT_EQUAL(90, price(10));"}};
  for (const auto& [message, check] : said) EXPECT_EQ(wrong_value_in(message, check), "100") << message;
  EXPECT_EQ(wrong_value_in("100 == 90", "assert.equal(cost, wanted)"), "100, 90");
  EXPECT_EQ(wrong_value_in(" no discount\n", "fail()"), "no discount");
}

TEST(WrongValues, AStatementEndsWhereItsBracketsClose) {
  const Strings lines{"  assert (  # why", "    f(\"(\") == 1", "  )", "  assert other"};
  EXPECT_EQ(statement_on(lines, 1), "assert ( f(\"(\") == 1 )");
  EXPECT_EQ(statement_on(lines, 0) + statement_on(lines, 5), "");
}

TEST(Secrets, NoValueSurvivesWhereverItStandsOrIsCutShort) {
  for_seeds(200, [](Dice& dice) {
    std::string token = "tok-";
    for (std::size_t n = 0, count = 16 + dice.below(40); n < count; ++n)
      token += static_cast<char>('g' + dice.below(20));
    const std::string in_file = token.substr(4) + "zz";
    const Secrets secrets(
        {token, "true", "postgres://me:hunter2@host/db", "staging"},
        [&] { return "key: " + in_file + " # new\n{\"pin\": \"p@s$-w!x\"}"; }, [] { return "true staging host"; });
    EXPECT_EQ(secrets.hide("bad " + token + "; true on staging"), "bad *; true on staging");
    EXPECT_EQ(secrets.hide("bad " + token.substr(0, 12 + dice.below(4)) + "..."), "bad *...");
    EXPECT_EQ(secrets.hide("['a\\n" + in_file + "', 'Bearer" + in_file + "']"), "['a\\n*', '*']");
    EXPECT_EQ(secrets.hide("wrong password hunter2, or p@s$-w!x"), "wrong password *, or *");
    EXPECT_EQ(secrets.hide("hunter2", "it was hunter2"), "hunter2");
  });
}

}  // namespace

}  // namespace pawl

#include <array>
