#include "model/layout.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

namespace pawl {
namespace {

constexpr const char* usual_test_side =
    R"((^|/)((unit_?)?tests?|testing|fuzz(ers?|ing)?)/|(^|/)tests?[_-]?(data|files|cases|utils?|helpers?|support|lib|common)[/.])"
    R"(|(^|/)(conftest\.py|tests?[_.][^/]*)$|[_-](unit)?tests?\.\w+$)"
    R"(|(^|/)spec/.*\.rb$|(^|/)t/.*\.t$|\.bats$|Test\.php$)"
    R"(|(^|/)__(tests|mocks|snapshots|fixtures)__/|(\.test|\.spec|(^|/)test-[^/]*)\.[cm]?[jt]sx?$)";

/// `others`, or any of the globs, or anything below one of them.
std::string any_of_globs(std::string others, const Strings& globs) {
  for (const auto& glob : globs) {
    Strings pieces = split(glob, "*");
    for (auto& piece : pieces) piece = RE2::QuoteMeta(piece);
    others += fmt::format("|^{}(/|$)", join(pieces, ".*"));
  }
  return others;
}

}  // namespace

struct Layout::Patterns {
  RE2 tests;
  RE2 product;

  Patterns(const Strings& more_tests, const Strings& more_product)
      : tests(any_of_globs(usual_test_side, more_tests)), product(any_of_globs("^$", more_product)) {}
};

Layout::Layout(const Strings& tests, const Strings& product) {
  static const auto usual = std::make_shared<const Patterns>(Strings(), Strings());
  patterns_ = tests.empty() && product.empty() ? usual : std::make_shared<const Patterns>(tests, product);
}

bool Layout::is_test_side(std::string_view path) const {
  const re2::StringPiece text(path.data(), path.size());
  return RE2::PartialMatch(text, patterns_->tests) && !RE2::PartialMatch(text, patterns_->product);
}

std::string Layout::python_pattern() const {
  return fmt::format("^(?!{}).*?({})", patterns_->product.pattern(), patterns_->tests.pattern());
}

}  // namespace pawl
