#include "frameworks/tools/braced_reader.hpp"

#include <set>

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "base/paths.hpp"
#include "frameworks/tools/frameworks.hpp"

namespace pawl {

namespace {

std::string spell_item(const BracedSource& source, const Item& item) {
  return spell(source.slice(item.begin, item.end));
}

std::string comments_in(const std::string& code, const BracedSource& source, const Item& item) {
  std::string comments;
  for (std::size_t i = item.begin + 1; i < item.end; ++i) {
    const std::size_t gap = source.tokens()[i - 1].end;
    for (const auto& line : split_lines(code.substr(gap, source.tokens()[i].begin - gap))) comments += trim(line);
  }
  return comments;
}

/// The parts of a test's binding. "test" leaves out its name, so that a renamed test is recognized.
Binding::Hashes parts_of(const std::string& code, const BracedSource& source, const TestOutline& outline,
                         const std::string& name, std::vector<Span>& spans) {
  std::map<std::string, std::string> texts;
  std::vector<const Item*> pending;
  for (const auto& test : outline.tests) {
    if (test.name != name) continue;
    texts["test"] +=
        spell(source.slice(test.item.begin, test.title)) + spell(source.slice(test.title + 1, test.item.end));
    if (test.has_telling_comments) texts["test"] += comments_in(code, source, test.item);
    if (!test.context.empty()) texts["context"] = "";
    for (const Item& head : test.context) {
      texts["context"] += spell_item(source, head);
      spans.push_back(span_of("context", source.slice(head.begin, head.end)));
    }
    spans.push_back(span_of("test", source.slice(test.item.begin, test.item.end)));
    pending.push_back(&test.item);
  }
  std::set<std::string> seen;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    for (const auto& token : source.slice(pending[i]->begin, pending[i]->end)) {
      if (token.kind != Token::Kind::word || !seen.insert(token.text).second) continue;
      for (const auto& other : outline.others) {
        if (other.name != token.text) continue;
        texts["helper " + other.name] += spell_item(source, other);
        spans.push_back(span_of("helper " + other.name, source.slice(other.begin, other.end)));
        pending.push_back(&other);
      }
    }
  }
  for (auto& [part, text] : texts) text = short_hash(text);
  return texts;
}

class BracedLanguage : public Language {
 public:
  explicit BracedLanguage(Dialect dialect) : dialect_(dialect) {}
  [[nodiscard]] bool owns(const std::string& file) const override { return dialect_of(file) == dialect_; }
  std::string meaning(const std::string& text) override { return spell(tokenize_braced(dialect_, text)); }

 private:
  Dialect dialect_;
};

}  // namespace

bool BracedReader::is_test_file(const Workspace& tree, const std::string& file) const {
  return !outline(file, BracedSource(dialect_, tree.state(file).bytes)).tests.empty();
}

std::string BracedReader::whole_test_name(const TestRef& given, const std::string& text) const {
  std::set<std::string> fitting;
  for (const auto& test : given.name.empty() ? std::vector<TestOutline::Test>()
                                             : outline(given.file, BracedSource(dialect_, text)).tests) {
    if (test.name == given.name) return test.name;
    if (test.name.ends_with(separator_ + given.name) || given.name.ends_with(separator_ + test.name) ||
        given.name.starts_with(test.name + separator_))
      fitting.insert(test.name);
  }
  return fitting.size() == 1 ? *fitting.begin() : given.name;
}

std::size_t BracedReader::find_definition(const std::string& text, const TestRef& test) const {
  const BracedSource source(dialect_, text);
  for (const auto& found : outline(test.file, source).tests) {
    if (found.name == test.name) return source.tokens()[found.title].begin;
  }
  return std::string::npos;
}

std::vector<ListedTest> BracedReader::list_tests(const std::string& file, const std::string& text) {
  const BracedSource source(dialect_, text);
  const TestOutline found = outline(file, source);
  std::vector<ListedTest> tests;
  std::set<std::string> names;
  for (const auto& test : found.tests) {
    if (!names.insert(test.name).second) continue;
    std::vector<Span> spans;
    Binding binding{parts_of(text, source, found, test.name, spans)};
    binding.parts.erase("context");
    tests.push_back({test.name, binding.parts.at("test"), binding.digest()});
  }
  return tests;
}

std::vector<BoundTest> BracedReader::bind(const Workspace& tree, const TestSpecs& regressions) {
  std::vector<BoundTest> bound(regressions.size());
  for (const auto& [file, positions] : group_by(regressions, [](const TestSpec* one) { return one->test.file; })) {
    const std::string text = tree.read(file).value_or("");
    const BracedSource source(dialect_, text);
    const TestOutline found = outline(file, source);
    for (const std::size_t i : positions) {
      const Binding::Hashes& recorded = regressions[i]->binding.parts;
      if (auto parts = parts_of(text, source, found, regressions[i]->test.name, bound[i].spans); !parts.empty()) {
        bound[i].binding = {std::move(parts), {{file, sha256(text)}}};
        continue;
      }
      for (const auto& other : recorded.contains("test") ? list_tests(file, text) : std::vector<ListedTest>()) {
        if (other.body == recorded.at("test")) bound[i].renamed_to = other.name;
      }
    }
  }
  return bound;
}

std::string BracedReader::isolate(const Workspace& tree, const TestRef& test) {
  std::string text = tree.read(test.file).value_or("");
  const BracedSource source(dialect_, text);
  for (const auto& other : outline(test.file, source).tests) {
    if (other.name != test.name) blank_item(text, source, other.item);
  }
  return text;
}

void blank_item(std::string& text, const BracedSource& source, const Item& item) {
  const auto at = [&](std::size_t offset) { return text.begin() + static_cast<std::ptrdiff_t>(offset); };
  std::replace_if(
      at(source.tokens()[item.begin].begin), at(source.tokens()[item.end - 1].end), [](char c) { return c != '\n'; },
      ' ');
}

std::unique_ptr<Language> make_braced_language(Dialect dialect) { return std::make_unique<BracedLanguage>(dialect); }

}  // namespace pawl
