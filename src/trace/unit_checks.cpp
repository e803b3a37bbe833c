#include "trace/unit_checks.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/process.hpp"
#include "base/templates.hpp"
#include "syntax/cpp_tokens.hpp"

namespace pawl {
namespace {

bool concerns(const std::string& text, const std::string& detector) {
  if (contains(text, "\"all\"") || contains(text, "disable_sanitizer_instrumentation")) return true;
  if (contains(text, "optimize")) return detector == "undefined" && contains(text, "wrapv");
  const bool names_address = contains(text, "address");
  if (detector == "address") return names_address;
  if (detector != "undefined") return contains(text, detector);
  return contains(text, "undefined") || contains(text, "bounds") || contains(text, "shift") || contains(text, "null") ||
         contains(text, "alignment") || contains(text, "divide") || contains(text, "\"integer") ||
         contains(text, "\"signed-");
}

bool is_opt_out(std::string_view word) {
  return contains(word, "no_sanitize") || contains(word, "no_address_safety_analysis") ||
         contains(word, "disable_sanitizer_instrumentation") || is_one_of(word, {"optimize", "__optimize__"});
}

/// Adds every name that stands before a parenthesis in the declaration around token `at`.
void add_declared_names(const Tokens& tokens, std::size_t at, std::set<std::string>& names) {
  const auto ends_declaration = [&](std::size_t i) { return is_one_of(tokens[i].text, {";", "{", "}"}); };
  while (at > 0 && !ends_declaration(at - 1)) --at;
  for (; at + 1 < tokens.size() && !ends_declaration(at); ++at) {
    if (tokens[at].kind == Token::Kind::word && tokens[at + 1] == "(") names.insert(tokens[at].text);
  }
}

std::set<std::string> find_opt_outs(const std::string& preprocessed, const std::string& detector) {
  std::set<std::string> names;
  if (!contains(preprocessed, "sanitize") && !contains(preprocessed, "wrapv") && !contains(preprocessed, "no_address"))
    return names;
  const Tokens tokens = tokenize_cpp(preprocessed);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Token::Kind::directive &&
        is_opt_out(token.text + (contains(token.text, "wrapv") ? "no_sanitize" : ""))) {
      if (concerns(token.text, detector)) names.insert("*");
    } else if (token.kind == Token::Kind::word && is_opt_out(token.text)) {
      std::string attribute = token.text;
      for (std::size_t k = i + 1; k < tokens.size() && !is_one_of(tokens[k].text, {")", "]", ";"}); ++k)
        attribute += tokens[k].text;
      if (concerns(attribute, detector)) add_declared_names(tokens, i, names);
    }
  }
  return names;
}

}  // namespace

bool UnitChecks::instruments(const std::string& unit, const std::string& handler) {
  const std::scoped_lock lock(mutex_);
  if (!canaries_.contains(unit))
    canaries_[unit] = compile(unit, std::string(embedded_files().at("native/canary.c")), "-c");
  return contains(canaries_[unit], handler);
}

const std::set<std::string>& UnitChecks::opted_out(const std::string& unit, const std::string& detector) {
  const std::scoped_lock lock(mutex_);
  if (!opt_outs_.contains({unit, detector}))
    opt_outs_[{unit, detector}] = find_opt_outs(compile(unit, "", "-E -P"), detector);
  return opt_outs_[{unit, detector}];
}

const Strings& UnitChecks::defines(const std::string& unit) {
  static const RE2 option(R"( "?-([DU]) ?((?:\\.|[^\s\\])+))", RE2::Latin1);
  const std::scoped_lock lock(mutex_);
  const auto [found, is_new] = defines_.try_emplace(unit);
  const Json* entry = is_new ? entry_of(unit) : nullptr;
  const std::string line = entry == nullptr ? "" : entry->value("command", "");
  re2::StringPiece rest(line);
  for (std::string letter, text; RE2::FindAndConsume(&rest, option, &letter, &text);) {
    std::erase_if(found->second,
                  [&](const std::string& one) { return split(one, "=").front() == split(text, "=").front(); });
    // Quoted values are mostly paths and versions, which differ from one build to the next.
    if (letter == "D")
      found->second.push_back(contains(text, "\"") || text.ends_with("=1") ? split(text, "=").front() : text);
  }
  return found->second;
}

std::string UnitChecks::preprocessor_options(const std::string& unit) {
  static const RE2 option(R"( (['"]?-(?:I|D|isystem )(?:\\.|"(?:\\.|[^"\\])*"|[^\s\\"])+))", RE2::Latin1);
  const std::scoped_lock lock(mutex_);
  const Json* entry = entry_of(unit);
  const std::string line = entry == nullptr ? "" : entry->value("command", "");
  re2::StringPiece rest(line);
  std::string options;
  for (std::string one; RE2::FindAndConsume(&rest, option, &one);) {
    if (one.front() == '-') options += " " + one;
  }
  return options;
}

const Json* UnitChecks::entry_of(const std::string& unit) {
  if (commands_.is_null()) {
    // CMake leaves each dollar sign doubled there, as make needs it.
    const std::string text = replace_all(read_file(program_.build / "compile_commands.json"), R"(\\$$)", R"(\\$)");
    commands_ = parse_json(text, "compile_commands.json");
  }
  const auto entry = std::find_if(commands_.begin(), commands_.end(), [&](const Json& candidate) {
    return fs::path(candidate.at("file").get<std::string>()).lexically_normal() == fs::path(unit).lexically_normal();
  });
  return entry == commands_.end() ? nullptr : &*entry;
}

std::string UnitChecks::compile(const std::string& unit, const std::string& source, const std::string& mode) {
  const Json* entry = entry_of(unit);
  if (entry == nullptr)
    throw Error("the build showed no compile command for " + unit,
                "compile it in an ordinary target, with $CC or $CXX");
  const TempDir scratch;
  const fs::path input =
      source.empty() ? fs::path(unit) : scratch.path() / ("canary" + fs::path(unit).extension().string());
  if (!source.empty()) write_file(input, source);
  // CMake ends each command with "-o OBJECT -c SOURCE", and gives it as one line for the shell.
  const std::string line = entry->at("command");
  const fs::path output = scratch.path() / "output";
  const std::string changed = fmt::format("{} {} {} -o {}", line.substr(0, line.rfind(" -o ")), mode,
                                          shell_quote(input.native()), shell_quote(output.native()));
  const Completed done = run({{"/bin/sh", "-c", changed}, entry->at("directory").get<std::string>()});
  if (!done.end.clean())
    throw Error(fmt::format("cannot check the flags of {}:\n{}", unit, last_lines(done.err, 5)),
                "mend its compile command");
  return read_file(output);
}

}  // namespace pawl
