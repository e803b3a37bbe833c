#include "frameworks/tools/javascript_outline.hpp"

#include <re2/re2.h>

#include "frameworks/tools/frameworks.hpp"

namespace pawl {

namespace {

/// A call such as describe.each(table)("title", () => {}).
struct TitledCall {
  bool is_suite = false;
  std::size_t open = 0;  ///< The bracket before the title.
  std::string title;
};

std::optional<TitledCall> titled_call_at(const BracedSource& source, std::size_t at, std::size_t end) {
  const Tokens& tokens = source.tokens();
  const std::string& word = tokens[at].text;
  TitledCall call{is_one_of(word, {"describe", "suite", "context", "xdescribe", "fdescribe"}), at + 1};
  if (!call.is_suite && !is_one_of(word, {"test", "it", "specify", "xtest", "xit", "fit"})) return std::nullopt;
  if (at > 0 && is_one_of(tokens[at - 1].text, {".", "function"})) return std::nullopt;
  bool has_table = false;
  while (call.open + 2 < end && tokens[call.open] == ".") {
    const std::string& modifier = tokens[call.open + 1].text;
    call.is_suite = call.is_suite || modifier == "describe";
    has_table = has_table || modifier == "each" || modifier == "for";
    if (!is_one_of(modifier, {"each", "for", "skipIf", "runIf", "skip", "only", "todo", "concurrent", "sequential",
                              "fails", "failing", "describe", "serial"}))
      return std::nullopt;
    call.open =
        is_one_of(modifier, {"each", "for", "skipIf", "runIf"}) ? source.partner(call.open + 2) + 1 : call.open + 2;
  }
  if (call.open + 2 >= end || tokens[call.open] != "(" || source.partner(call.open) <= call.open + 2)
    return std::nullopt;
  const Token& title = tokens[call.open + 1];
  if (title.kind != Token::Kind::text) {
    // Such a call with one argument is some other function of that name.
    std::size_t comma = call.open + 1;
    while (comma < source.partner(call.open) && tokens[comma] != "," && tokens[comma] != "{")
      comma = source.partner(comma) + 1;
    call.title = "*";
    return comma < source.partner(call.open) ? std::optional(call) : std::nullopt;
  }
  static const RE2 substitution(R"(\$\{[^}]*\})", RE2::Latin1);
  static const RE2 column(R"(%[sdifjop#$%]|\$[\w.]+)", RE2::Latin1);
  // As with a computed part, the tool's report says what such an escape stands for.
  static const RE2 escape(R"(((?:^|[^\\])(?:\\\\)*)(?:\\(?:u\{\w+\}|u\w{4}|x\w\w|[0bfrv]|\r?\n))+)", RE2::Latin1);
  std::string spelled = title.text.substr(1, title.text.size() - 2);
  RE2::GlobalReplace(&spelled, escape, R"(\1*)");
  call.title = string_value('"' + spelled + '"');
  if (title.text.starts_with('`')) RE2::GlobalReplace(&call.title, substitution, "*");
  if (has_table) RE2::GlobalReplace(&call.title, column, "*");
  if (tokens[call.open + 2] != ",") call.title += "*";
  return call;
}

void outline_block(const BracedSource& source, std::size_t begin, std::size_t end, const TestOutline::Test& around,
                   TestOutline& found) {
  constexpr std::size_t longest_path = 4000;
  for (Item item : source.items_between(begin, end)) {
    for (std::size_t i = item.begin; i < item.end && around.name.size() < longest_path; ++i) {
      const auto call = titled_call_at(source, i, item.end);
      if (!call) continue;
      const std::size_t close = source.partner(call->open);
      std::size_t body = call->open + 1;
      while (body < close && !(source.tokens()[body] == "{" && source.partner(body) + 2 >= close))
        body = source.partner(body) + 1;
      if (call->is_suite && body >= close) continue;
      if (i > item.begin)
        found.others.push_back({item.begin, i, i, item.keyword, item.name});  // Such as a loop around it.
      if (call->is_suite) {
        const auto context = around.context_with(item.begin, body);
        outline_block(source, body + 1, source.partner(body),
                      {.name = around.name + call->title + title_separator, .context = context}, found);
      } else {
        found.tests.push_back(
            {around.name + call->title, {i, close + 1, close + 1}, call->open + 1, around.context_with(item.begin, i)});
      }
      item = {close + 1, item.end, item.end};
      i = close;
    }
    if (item.begin < item.end && source.tokens()[item.begin] == ";") ++item.begin;
    if (item.begin < item.end) found.others.push_back(item);
  }
}

class JavaScriptReader : public BracedReader {
 public:
  JavaScriptReader() : BracedReader(Dialect::javascript, title_separator) {}

  [[nodiscard]] bool is_test_file(const Workspace& tree, const std::string& file) const override {
    const bool is_among_tests = tree.config.layout.is_test_side(file) || contains("/" + file, "/spec/");
    return is_among_tests && BracedReader::is_test_file(tree, file);
  }

 protected:
  [[nodiscard]] TestOutline outline(const std::string& /*file*/, const BracedSource& source) const override {
    return outline_javascript(source);
  }
};

}  // namespace

TestOutline outline_javascript(const BracedSource& source) {
  TestOutline found;
  outline_block(source, 0, source.tokens().size(), {}, found);
  return found;
}

std::string title_pattern(const std::string& title) {
  std::string pattern;
  for (const char c : trim(title)) {
    if (contains(R"(\^$.|?+()[]{}/)", std::string(1, c))) pattern += '\\';
    pattern += c == '*' ? R"([\s\S]*)" : c == '\n' ? R"((?:\s+|\\n))" : std::string(1, c);
  }
  return R"(\s*)" + pattern + R"(\s*)";
}

std::unique_ptr<TestReader> make_javascript_reader() { return std::make_unique<JavaScriptReader>(); }

}  // namespace pawl
