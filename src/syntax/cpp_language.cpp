#include "syntax/cpp_language.hpp"

#include "model/manifest.hpp"
#include "syntax/cpp_source.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

class CppLanguage : public Language {
 public:
  [[nodiscard]] bool owns(const std::string& file) const override { return is_cpp_source(file) || is_cpp_header(file); }
  [[nodiscard]] bool needs_a_build() const override { return true; }

  std::string meaning(const std::string& text) override { return spell(tokenize_cpp(text)); }
  Tokens tokenize(const std::string& text) override { return tokenize_cpp(text); }

  std::optional<Outline> outline(const std::string& path, const std::string& text) override {
    if (!is_cpp_source(path)) return std::nullopt;
    const CppSource source(text);
    Outline outline;
    std::size_t done = 0;
    for (const auto& declaration : source.declarations()) {
      if (declaration.kind != Declaration::Kind::function) continue;
      const auto whole = source.slice(declaration.begin, declaration.end);
      // These can take effect without being called.
      const bool acts_while_compiling = std::ranges::any_of(whole,
                                                            [](const Token& token) {
                                                              return token.kind == Token::Kind::directive ||
                                                                     token == "constexpr" || token == "consteval";
                                                            }) ||
                                        is_in("auto", source.slice(declaration.begin, declaration.body));
      if (acts_while_compiling) continue;
      outline.rest += spell(source.slice(done, declaration.body));
      done = declaration.end;
      outline.functions.push_back({spell(source.slice(declaration.begin, declaration.body)) + declaration.scope,
                                   whole.front().line, whole.back().last_line, short_hash(spell(whole))});
    }
    outline.rest = short_hash(outline.rest + spell(source.slice(done, source.tokens().size())));
    return outline;
  }
};

}  // namespace

std::unique_ptr<Language> make_cpp_language() { return std::make_unique<CppLanguage>(); }

}  // namespace pawl
