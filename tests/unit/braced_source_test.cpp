#include "syntax/braced_source.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "generate.hpp"

namespace pawl {
namespace {

std::string spelled(Dialect dialect, const std::string& text) { return spell(tokenize_braced(dialect, text)); }

Strings tests_in(TestReader& reader, const std::string& file, const std::string& text) {
  Strings names;
  for (const auto& test : reader.list_tests(file, text)) names.push_back(test.name);
  return names;
}

std::string random_code(Dice& dice) {
  const Strings pieces{
      "fn ", "func ", "mod ", "test", "it",   "describe", ".each",   "TestA", "#[test]", "#[cfg(test)]", "(",  ")",
      "{",   "}",     "[",    "]",    "'a'",  "\"",       "`",       "${",    "/",       "//",           "/*", "*/",
      "\n",  ";",     ",",    "=>",   "r#\"", "\\",       "import ", " ",     "x",       "\xff",         "("};
  std::string text;
  for (std::size_t left = dice.below(40); left > 0; --left) text += dice.pick(pieces);
  return text;
}

}  // namespace

TEST(BracedSources, CodeIsNeverTakenForAComment) {
  EXPECT_EQ(spelled(Dialect::javascript, "a = /[//]/; b // c"), "a = /[//]/ ; b ");
  EXPECT_EQ(spelled(Dialect::javascript, "`${`//`} /*`; b / c // d"), "`${`//`} /*` ; b / c ");
  EXPECT_EQ(spelled(Dialect::rust, "&'a x; '\"'; r#\"\"//\"#; /* /* */ */ y"), "& ' a x ; '\"' ; r#\"\"//\"# ; y ");
  EXPECT_EQ(spelled(Dialect::go, "//go:build a\r\n`\\` // b"), "//go:build a\n`\\` ");
}

TEST(BracedSources, TestsAreNamedByWhatStandsAroundThem) {
  EXPECT_EQ(tests_in(*make_rust_reader(), "src/a.rs", "#![x] fn f() {} mod a { #[tokio::test(x)] async fn b() {} }"),
            Strings{"a::b"});
  EXPECT_EQ(tests_in(*make_go_reader(), "a_test.go", "func TestA() {}\nfunc (s S) TestB() {}\nfunc Testing() {}"),
            Strings{"TestA"});
  EXPECT_EQ(tests_in(*make_javascript_reader(), "a.test.js",
                     "describe('a', function () {\n for (x of y) { it(`b ${x}`, f) }\n /x/.test('c', 1)\n "
                     "test.skip('d', () => {})\n})"),
            (Strings{"a > b *", "a > d"}));
}

TEST(BracedSources, OldCodeGetsTodaysInlineTests) {
  const std::string grafted = make_rust_reader()
                                  ->with_tests_of("src/a.rs", "fn old() {} mod m { #[test] fn gone() {} }",
                                                  "fn new() {} mod m { #[test] fn a() {} } #[cfg(test)] use b;")
                                  .value();
  EXPECT_EQ(spelled(Dialect::rust, grafted),
            spelled(Dialect::rust, "fn old() {} mod m { #[test] fn a() {} } #[cfg(test)] use b;"));
}

TEST(BracedSources, AnyTextHasTokensAndTestsThatABomAndCrlfLeaveAlone) {
  for_seeds(2000, [](Dice& dice) {
    const std::string text = random_code(dice);
    const std::string windows = "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n");
    for (const Dialect dialect : {Dialect::go, Dialect::java, Dialect::javascript, Dialect::rust}) {
      const BracedSource source(dialect, text);
      for (const auto& item : source.items()) ASSERT_TRUE(item.begin < item.end && item.end <= source.tokens().size());
      if (contains(text, "\\\n")) continue;
      EXPECT_EQ(spelled(dialect, windows), spell(source.tokens())) << text;
      EXPECT_EQ(BracedSource(dialect, windows).statement_at(1, 0), source.statement_at(1, 0)) << text;
    }
    for (const auto& reader : {make_go_reader(), make_rust_reader(), make_javascript_reader()}) {
      for (const auto& name : tests_in(*reader, "src/a.rs", text))
        EXPECT_LT(reader->find_definition(text, {"src/a.rs", name}), text.size());
      EXPECT_LE(reader->with_tests_of("src/a.rs", text, "").value_or("").size(), text.size());
    }
  });
}

}  // namespace pawl
