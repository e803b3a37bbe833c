#include "python/python_language.hpp"

#include "tree/file_types.hpp"

namespace pawl {
namespace {

class PythonLanguage : public Language {
 public:
  explicit PythonLanguage(PythonRuntime& python) : python_(python) {}

  [[nodiscard]] bool owns(const std::string& file) const override { return is_python_source(file); }
  [[nodiscard]] bool arcs_end_at_lines() const override { return true; }
  std::string meaning(const std::string& text) override { return ask("meaning", text).at("hash"); }
  std::set<std::string> undefined_names(const std::string& text) override { return ask("undefined", text).at("names"); }

  std::optional<Outline> outline(const std::string& path, const std::string& text) override {
    const Json answer = python_.ask({{"op", "outline"}, {"file", path}, {"text", text}});
    Outline outline{{}, answer.at("rest")};
    for (const Json& function : answer.at("functions")) {
      outline.functions.push_back(
          {function.at("name"), function.at("first_line"), function.at("last_line"), function.at("hash")});
    }
    return outline;
  }

  Tokens tokenize(const std::string& text) override {
    Tokens tokens;
    const Json answer = ask("tokens", text);
    for (const Json& one : answer.at("tokens")) {
      const Token::Kind kind = one.at(0) == "OP"       ? Token::Kind::symbol
                               : one.at(0) == "NUMBER" ? Token::Kind::number
                                                       : Token::Kind::word;
      tokens.push_back({kind, one.at(1), one.at(2), 0, one.at(2), one.at(3),
                        one.at(3).get<std::size_t>() + one.at(1).get<std::string>().size()});
    }
    return tokens;
  }

 private:
  Json ask(const char* operation, const std::string& text) {
    return python_.ask({{"op", operation}, {"file", "the source"}, {"text", text}});
  }

  PythonRuntime& python_;
};

}  // namespace

std::unique_ptr<Language> make_python_language(PythonRuntime& python) {
  return std::make_unique<PythonLanguage>(python);
}

}  // namespace pawl
