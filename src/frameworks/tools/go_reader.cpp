#include <re2/re2.h>

#include <set>

#include "frameworks/tools/braced_reader.hpp"
#include "frameworks/tools/frameworks.hpp"

namespace pawl {
namespace {

class GoReader : public BracedReader {
 public:
  GoReader() : BracedReader(Dialect::go, "/") {}

  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return file.ends_with("_test.go"); }

  /// Go refuses an import that nothing uses any more.
  std::string isolate(const Workspace& tree, const TestRef& test) override {
    std::string text = BracedReader::isolate(tree, test);
    const BracedSource source(Dialect::go, text);
    const Tokens& tokens = source.tokens();
    std::set<std::string> used{"_", "."};
    for (std::size_t i = 1; i < tokens.size(); ++i) {
      if (tokens[i] == ".") used.insert(tokens[i - 1].text);
    }
    const std::vector<Item> items = source.items();
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
      for (std::size_t i = item->end - 1; tokens[item->begin] == "import" && i > item->begin; --i) {
        static const RE2 last_name(R"re((\w+)(?:[./]v\d+)?"$)re", RE2::Latin1);
        std::string name;
        if (!RE2::PartialMatch(tokens[i].text, last_name, &name)) continue;
        const Token& before = tokens[i - 1];
        const bool has_alias = before.line == tokens[i].line &&
                               (before == "." || (before.kind == Token::Kind::word && before != "import"));
        if (used.contains(has_alias ? before.text : name)) continue;
        const std::size_t begin = has_alias ? before.begin : tokens[i].begin;
        text.replace(begin, tokens[i].begin - begin, "_ ");
      }
    }
    return text;
  }

 protected:
  [[nodiscard]] TestOutline outline(const std::string& /*file*/, const BracedSource& source) const override {
    static const RE2 test_name("(Test|Fuzz|Example)([^a-z].*)?", RE2::Latin1);
    TestOutline found;
    for (const auto& item : source.items()) {
      const bool is_function =
          item.keyword == "func" && !item.name.empty() && source.tokens()[item.begin + 1] == item.name;
      if (is_function && item.name != "TestMain" && RE2::FullMatch(item.name, test_name)) {
        found.tests.push_back({item.name, item, item.begin + 1, {}, item.name.starts_with("Example")});
      } else {
        found.others.push_back(item);
      }
    }
    return found;
  }
};

}  // namespace

std::unique_ptr<TestReader> make_go_reader() { return std::make_unique<GoReader>(); }

}  // namespace pawl
