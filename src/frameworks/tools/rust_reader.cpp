#include <fmt/format.h>
#include <re2/re2.h>

#include "frameworks/tools/braced_reader.hpp"
#include "frameworks/tools/frameworks.hpp"

namespace pawl {
namespace {

bool has_attribute(const BracedSource& source, const Item& item, const RE2& attribute) {
  return RE2::PartialMatch(spell(source.slice(item.begin, item.body)), attribute);
}

bool is_rust_test(const BracedSource& source, const Item& item) {
  static const RE2 attribute(R"(# \[ (\w+ : : )*test [\](])", RE2::Latin1);
  return item.keyword == "fn" && !item.name.empty() && has_attribute(source, item, attribute);
}

bool is_test_code(const BracedSource& source, const Item& item) {
  static const RE2 attribute(R"(# \[ cfg \( (all \( (\w+ (= "[^"]*" )?, )*)?test [,)])", RE2::Latin1);
  return has_attribute(source, item, attribute) || is_rust_test(source, item);
}

bool is_inline_module(const Item& item) { return item.keyword == "mod" && item.body + 1 < item.end; }

std::vector<Item> members_of(const BracedSource& source, const Item& module) {
  return source.items_between(module.body + 1, module.end - 1);
}

void outline_module(const BracedSource& source, const std::vector<Item>& items, const TestOutline::Test& around,
                    bool is_all_tests, TestOutline& found) {
  constexpr std::size_t longest_path = 1000;
  for (const auto& item : items) {
    const bool is_for_tests = is_all_tests || is_test_code(source, item);
    if (is_inline_module(item) && around.name.size() < longest_path) {
      const auto context = around.context_with(item.begin, item.body);
      outline_module(source, members_of(source, item), {.name = around.name + item.name + "::", .context = context},
                     is_for_tests, found);
    } else if (is_rust_test(source, item)) {
      std::size_t title = item.begin;
      while (source.tokens()[title] != "fn") title = source.partner(title) + 1;
      found.tests.push_back({around.name + item.name, item, title + 1, around.context});
    } else if (is_for_tests) {
      found.others.push_back(item);
    }
  }
}

struct RustText {
  std::string_view text;
  BracedSource source{Dialect::rust, text};

  [[nodiscard]] std::size_t start(std::size_t token) const { return source.tokens()[token].begin; }
  [[nodiscard]] std::size_t stop(const Item& item) const { return source.tokens()[item.end - 1].end; }
};

/// The text of one module of `code`, from `begin` to `end`, with the test code of the same module in `donor`.
std::string graft(const RustText& code, const std::vector<Item>& own, std::size_t begin, std::size_t end,
                  const RustText& donor, const std::vector<Item>& given) {
  std::string text;
  for (const auto& item : own) {
    const auto twin = std::ranges::find_if(
        given, [&](const Item& other) { return is_inline_module(other) && other.name == item.name; });
    if (is_test_code(code.source, item)) {
      text += code.text.substr(begin, code.start(item.begin) - begin);
      text.resize(text.find_last_not_of(" \t\r\n") + 1);
      begin = code.stop(item);
    } else if (is_inline_module(item)) {
      text += graft(code, members_of(code.source, item), begin, code.start(item.end - 1), donor,
                    twin == given.end() ? std::vector<Item>() : members_of(donor.source, *twin));
      begin = code.start(item.end - 1);
    }
  }
  text += code.text.substr(begin, end - begin);
  for (const auto& item : given) {
    if (is_test_code(donor.source, item))
      text +=
          fmt::format("\n{}\n", donor.text.substr(donor.start(item.begin), donor.stop(item) - donor.start(item.begin)));
  }
  return text;
}

class RustReader : public BracedReader {
 public:
  RustReader() : BracedReader(Dialect::rust, "::") {}

  [[nodiscard]] std::optional<std::string> with_tests_of(const std::string& file, const std::string& code,
                                                         const std::string& donor) const override {
    if (!may_hold_tests(file) || Layout().is_test_side(file)) return std::nullopt;
    const RustText own{code};
    const RustText given{donor};
    return graft(own, own.source.items(), 0, code.size(), given, given.source.items());
  }

 protected:
  [[nodiscard]] TestOutline outline(const std::string& file, const BracedSource& source) const override {
    TestOutline found;
    outline_module(source, source.items(), {}, Layout().is_test_side(file), found);
    return found;
  }
};

}  // namespace

std::unique_ptr<TestReader> make_rust_reader() { return std::make_unique<RustReader>(); }

}  // namespace pawl
