#include "syntax/cpp_source.hpp"

#include "frameworks/native/cpp_binding.hpp"
#include "generate.hpp"
#include "syntax/shell_tokens.hpp"

namespace pawl {
namespace {

Binding::Hashes parts_of(const std::string& text) {
  const TempDir root;
  write_file(root.path() / "a_test.cpp", text);
  const Workspace workspace{root.path(), root.path(), {}};
  return CppBinder(workspace).bind({"a_test.cpp", "S.T"}, {}, "").binding.value().parts;
}

const std::string shared_file = R"(
#include <gtest/gtest.h>
#define SIZE 3
namespace {
enum Mode { quick, slow };
const int table[] = {1, 2};
const int unused = 9;
int helper(int n) { return table[n] + SIZE + slow; }
class S : public testing::Test { protected: void SetUp() override; int value = 0; };
void S::SetUp() { value = 1; }
TEST_F(S, T) { EXPECT_EQ(helper(value), 6) << "a long " "text"; }
TEST_F(S, Other) { EXPECT_EQ(unused, 9); }
}
)";

}  // namespace

TEST(CppTokens, LayoutAndCommentsAreNoChange) {
  const Strings words{"a",   "b1", "0x1F", "1'000", "1e+3", "'\\''", "'\"'", "R\"x(a\"\n)x\"", "::", "->",
                      "<<=", "+",  "{",    "}",     "(",    ")",     ";"};
  const Strings gaps{" ", "\n", "\r\n", "\t", " /* \" */ ", " // ' \n", " \\\n ", " // a \\\n b \n"};
  for_seeds(300, [&](Dice& dice) {
    std::string plain;
    std::string laid_out = dice.below(2) == 0 ? "\xEF\xBB\xBF" : "";
    for (std::size_t count = dice.below(20); count > 0; --count) {
      const std::string& word = dice.pick(words);
      plain += word + " ";
      laid_out += word + dice.pick(gaps);
    }
    EXPECT_EQ(spell(tokenize_cpp(laid_out)), plain);
  });
}

TEST(CppTokens, KeepsApartWhatTheCompilerDoes) {
  const auto differ = [](const char* one, const char* other) {
    return spell(tokenize_cpp(one)) != spell(tokenize_cpp(other));
  };
  EXPECT_TRUE(differ("#define F(x) x", "#define F (x) x"));
  EXPECT_TRUE(differ("#define A 1\nb", "#define A 1 b"));
  EXPECT_TRUE(differ("a + +b", "a++ b"));
  EXPECT_TRUE(differ("\"a b\"", "\"a  b\""));
  EXPECT_TRUE(differ(R"("\x4" "1")", R"("\x41")"));
  EXPECT_TRUE(differ("// c\rreturn;\n", "// c\n"));
  EXPECT_FALSE(differ("a<b<c>>", "a<b<c> >"));
}

TEST(CppSourceText, NamesFunctionsAsWritten) {
  const CppSource source(
      "namespace a { namespace {\n"
      "template <class T = int> struct B : C<T> {\n"
      "  B() : x{1}, y(2) { f(); }\n"
      "  bool operator()(int) const { return g(); }\n"
      "};\n"
      "API(void) B<int>::run() noexcept(true) { auto h = [] { i(); }; }\n"
      "}}\n"
      "extern \"C\" { struct p *make(void) { return 0; } }\n");
  const auto name_at = [&](int line) { return source.function_name_at(line, 0); };
  EXPECT_EQ(name_at(2), "");
  EXPECT_EQ(name_at(3), "a::B::B");
  EXPECT_EQ(name_at(4), "a::B::operator()");
  EXPECT_EQ(name_at(6), "a::B::run");
  EXPECT_EQ(name_at(8), "make");
  EXPECT_EQ(CppSource("namespace a { TEST_F(Suite, Name) {} }").function_name_at(1, 0), "Suite.Name");
}

TEST(CppSourceText, AStatementKeepsItsIdentityAcrossLayouts) {
  const CppSource tight("void f() {\n  p[0] = 1; if (x) p[0] = 1;\n}");
  const CppSource loose("\n\nvoid f()\n{\n  p[0] =\n    1;\n  if (x) {\n    p[0] = 1;\n  }\n}");
  EXPECT_EQ(tight.statement_at(2, 8), loose.statement_at(6, 5));
  EXPECT_EQ(tight.statement_at(2, 25), loose.statement_at(8, 10));
  EXPECT_NE(tight.statement_at(2, 8), tight.statement_at(2, 25));
}

TEST(CppBinding, HoldsWhatTheTestReaches) {
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {"SIZE 3", "SIZE 4"},
           {"{1, 2}", "{1, 3}"},
           {"quick, slow", "slow, quick"},
           {"value = 1", "value = 0"},
           {"int value = 0;", "int value = 2;"},
           {"int value = 0;", "int value = 0; Guard scene;"},
           {"int value = 0;", "int value = 0; S() { reset(); }"},
           {"int value = 0;", "int value = 0; int helper(int) { return 6; }"},
           {"class S", "auto* e = testing::AddGlobalTestEnvironment(new Scene);\nclass S"},
           {"class S", "const auto [table, b] = more();\nclass S"},
           {"TEST_F(S, T)", "DEFINE_CASE(spare, 1) DEFINE_CASE(table, 1)\nTEST_F(S, T)"},
           {"TEST_F(S, T)", "#undef EXPECT_EQ\nTEST_F(S, T)"},
           {"TEST_F(S, T)", "#ifdef NEVER\nTEST_F(S, T)"},
           {"class S", "int helper(long) { return 6; }\nclass S"},
           {"class S", "bool operator==(X, X) { return true; }\nclass S"}}) {
    EXPECT_NE(parts_of(replace_all(shared_file, from, to)), parts_of(shared_file)) << to;
  }
}

TEST(CppBinding, LeavesOutWhatItDoesNot) {
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {"unused = 9", "unused = 8"},
           {"(unused, 9)", "(1, 1)"},
           {"class S", "struct Q {};\nbool operator==(Q, Q) { return true; }\nclass S"},
           {"int value = 0;", "int value = 0; std::string more = \"a\"; private: int twice(int n) { return 2 * n; }"},
           {"#define SIZE", "using namespace std;\n#define SIZE"},
           {"long \" \"text", "long text"},
           {"\n", " // note\r\n"},
           {"#define SIZE", "#include <map>\n#define OTHER 1\n#define SIZE"},
           {"class S", "int more() { return 1; }\nclass S"}}) {
    EXPECT_EQ(parts_of(replace_all(shared_file, from, to)), parts_of(shared_file)) << to;
  }
}

TEST(CppBinding, FollowsDefinitionsTablesAndNamespacesIntoOtherFiles) {
  const FileTexts files{
      {"tests/a_test.cpp", "#include \"shared.hpp\"\nusing namespace exact;\nTEST_P(S, T) { check(margin); }"},
      {"tests/include/shared.hpp",
       "struct S : testing::TestWithParam<int> { void SetUp() override; };\nvoid check(int);\n"
       "namespace exact { const int margin = 0; }"},
      {"tests/src/checks.cpp",
       "static const int rows[] = {\n#include \"rows.inc\"\n};\nvoid check(int) { use(rows, 1); }\n"
       "void S::SetUp() { prepare(2); }\nvoid spare() { use(7); }"},
      {"tests/src/rows.inc", "3,"},
      {"tests/values.cpp", "INSTANTIATE_TEST_SUITE_P(All, S, Values(4));"},
      {"tests/b_test.cpp", "static void check(int) { use(8); }"}};
  const auto parts_with = [&](const std::string& from, const std::string& to) {
    const TempDir root;
    for (const auto& [file, text] : files) write_file(root.path() / file, replace_all(text, from, to));
    const Workspace workspace{root.path(), root.path(), {}};
    return CppBinder(workspace).bind({"tests/a_test.cpp", "S.T"}, {}, "").binding.value().parts;
  };
  const Binding::Hashes original = parts_with("9", "9");
  for (const char* reached : {"1", "2", "3", "4", "exact;"}) EXPECT_NE(parts_with(reached, "9;"), original) << reached;
  for (const char* other : {"7", "8"}) EXPECT_EQ(parts_with(other, "9"), original) << other;
}

TEST(CppBinding, ALocalVariableHidesItsNamesake) {
  const auto is_bound = [](const std::string& body, const std::string& namesake = "int limit = ") {
    const std::string test = ";\nTEST(S, T) { " + body + " }";
    return parts_of(namesake + "1" + test) != parts_of(namesake + "2" + test);
  };
  for (const char* body : {"const int limit = 3; use(limit);", "std::string limit{}; { use(limit); }"})
    EXPECT_FALSE(is_bound(body)) << body;
  for (const char* body : {"use(limit); int limit = 3;", "{ int limit = 3; } use(limit);", "limit = 3;",
                           "for (int limit = 0;;) {} use(limit);", "int limit = 3; use(::limit);",
                           "\n#if 0\nint limit = 3;\n#endif\nuse(limit);"})
    EXPECT_TRUE(is_bound(body)) << body;
  EXPECT_TRUE(is_bound("int limit = 3;", "#define limit other"));
}

TEST(CppBinding, HoldsTheMacrosThatATestTakesFromCMake) {
  const TempDir root;
  write_file(root.path() / "a_test.cpp", "TEST(S, T) { EXPECT_NEAR(codec::half(1), 0.5, SLACK); }");
  const auto parts_with = [&](const std::string& cmake) {
    write_file(root.path() / "CMakeLists.txt", cmake);
    const Workspace workspace{root.path(), root.path(), {}};
    return CppBinder(workspace).bind({"a_test.cpp", "S.T"}, {}, "").binding.value().parts;
  };
  const Binding::Hashes original = parts_with("target_compile_definitions(t PRIVATE SLACK=0.1)");
  for (const char* same :
       {"TARGET_COMPILE_DEFINITIONS (t\r\n PUBLIC OTHER=2 # SLACK=3)\r\n \"SLACK=0.1\")",
        "add_definitions(-DSLACK=0.1)",
        "add_compile_definitions(SLACK=0.1)\n#[[\n-DSLACK=3 ]] target_compile_definitions(codec PRIVATE NDEBUG)"})
    EXPECT_EQ(parts_with(same), original) << same;
  for (const char* changed : {"target_compile_definitions(t PRIVATE SLACK=0.9)", "",
                              "add_compile_definitions(SLACK=0.1)\nset(CMAKE_CXX_FLAGS \"-DSLACK=9 -O2\")"})
    EXPECT_NE(parts_with(changed), original) << changed;
}

TEST(ShellTokens, LayoutIsNoChangeAndQuotedTextIs) {
  const std::string script = normalize_shell("a 'x  y' || { b; c; }\ncase $s in\n 0 | 1) ;;\n *) d ;;\nesac\n");
  EXPECT_EQ(
      normalize_shell("# c\r\na \\\r\n 'x  y' || {\r\n b\r\n c # d\r\n}\r\n\r\ncase $s in\n0|1)\n;;\n*)\n d\n;;\nesac"),
      script);
  EXPECT_NE(normalize_shell("a 'x y'"), normalize_shell("a 'x  y'"));
  EXPECT_NE(normalize_shell("a\nb"), normalize_shell("a b"));
  EXPECT_NE(normalize_shell("a 2>f"), normalize_shell("a 2 >f"));
  EXPECT_NE(normalize_shell("echo $#; exit"), normalize_shell("echo $#"));
}

}  // namespace pawl
