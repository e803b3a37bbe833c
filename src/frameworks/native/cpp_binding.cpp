#include "frameworks/native/cpp_binding.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "store/manifest_file.hpp"
#include "syntax/cpp_names.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// Whether a product header that defines this macro would be changing the tests.
bool is_test_vocabulary(const std::string& name) {
  return name.starts_with("EXPECT_") || name.starts_with("ASSERT_") || name.starts_with("GTEST_") ||
         is_one_of(name, {"TEST", "TEST_F", "TEST_P", "FAIL", "ADD_FAILURE", "LLVMFuzzerTestOneInput"});
}

}  // namespace

struct CppBinder::File {
  std::string path;
  std::string hash;
  CppSource source;
  std::vector<std::string> conditions;
  std::multimap<std::string, Declaration> by_name = {};
  std::map<std::string, std::vector<Declaration>> tests = {};
  std::multimap<std::string, Declaration> passive = {};  ///< By fixture. They serve other tests too.
  Strings includes = {};

  File(std::string file_path, const std::string& text)
      : path(std::move(file_path)), hash(sha256(text)), source(text), conditions(conditions_of(source.tokens())) {
    for (const auto& declaration : source.declarations()) {
      if (declaration.is_member || declaration.kind == Declaration::Kind::directive) continue;
      Declaration named = declaration;
      if (const std::string name = test_name_of(source, declaration); !name.empty()) {
        tests[name].push_back(declaration);
        // A macro call with no semicolon runs into the test that follows it.
        const std::size_t start = start_of_test(source, declaration);
        named = {Declaration::Kind::other, declaration.begin, start, start, declaration.scope, "", false};
      }
      for (const auto& name : declared_names(source, named))
        by_name.emplace(name == "operator" ? operand_of(named) : name, named);
      for (const auto& member : passive_members(source, declaration)) passive.emplace(declaration.name, member);
    }
    // A macro outlives the function in which it is defined.
    for (std::size_t i = 0; i < source.tokens().size(); ++i) {
      const Token& token = source.tokens()[i];
      if (const std::string macro = macro_name_of(token); !macro.empty()) {
        by_name.emplace(macro, Declaration{Declaration::Kind::directive, i, i, i + 1, "", "", false});
      }
      if (std::string header = included_header(token); header.size() > 2)
        includes.push_back(header.substr(1, header.size() - 2));
    }
  }

  /// An operator on one of the file's own types matters only to the tests that use the type.
  [[nodiscard]] std::string operand_of(const Declaration& function) const {
    for (const auto& token : source.slice(function.begin, function.body)) {
      const auto found = by_name.find(token.text);
      if (found != by_name.end() && found->second.kind == Declaration::Kind::type) return token.text;
    }
    return "operator";
  }

  /// Whether this file holds the definition, a member or the parameters of what `header` declares as `name`.
  [[nodiscard]] bool completes(const std::string& name, const File& header, const Declaration& declared) const {
    using Kind = Declaration::Kind;
    const bool is_extern = header.source.tokens()[declared.begin] == "extern";
    bool found = false;
    for (auto [entry, end] = by_name.equal_range(name); entry != end; ++entry) {
      const Declaration& own = entry->second;
      const Token& first = source.tokens()[own.begin];
      if (own.kind == Kind::type || first == "static") return false;  // It has something else of that name.
      found = found || own.kind == Kind::function || is_extern || instantiates_tests(first);
    }
    return found && (declared.kind == Kind::other || declared.kind == Kind::type);
  }

  [[nodiscard]] std::string head_of(const Declaration& test) const {
    if (!is_titled_test(test.name))
      return test.name == "TEST" ? test.name : test.name + " " + source.tokens()[test.body - 4].text;
    const auto head = source.slice(start_of_test(source, test), test.body);
    const auto title = std::ranges::find(head, Token::Kind::text, &Token::kind);
    return spell({head.begin(), title}) + spell({title + 1, head.end()});
  }

  /// A test is spelled without its own name, so that it is recognized after a rename.
  [[nodiscard]] std::string text_of(const Declaration& declaration, bool is_test) const {
    const std::size_t begin = is_test ? declaration.body : declaration.begin;
    const std::string head = is_test ? head_of(declaration) : "";
    std::string text = conditions[declaration.begin] + (is_test ? head + " " : declaration.scope);
    std::size_t done = begin;
    for (auto [entry, end] = passive.equal_range(declaration.name); entry != end; ++entry) {
      const Declaration& member = entry->second;
      if (member.begin <= declaration.begin || member.end > declaration.end) continue;
      text += spell(source.slice(done, member.begin));
      done = member.end;
    }
    return text + spell(source.slice(done, declaration.end));
  }
};

/// Collects the parts that some starting text depends on.
class CppBinder::Reach {
 public:
  Reach(CppBinder& binder, const File& start, bool start_is_test)
      : binder_(binder), start_(start), own_(start_is_test ? &start : nullptr) {
    include(start, true);
  }

  /// Binds `start_text` as `part`, with all that it reaches.
  void bind(const std::string& part, const std::string& start_text, BoundTest& bound) {
    do {
      parts_.clear();
      spans_.clear();
      followed_.clear();
      add(start_, part, start_text);
      follow("operator");
      follow(global_environment);
      while (!pending_.empty() || add_named_members()) {
        const auto [file, text] = std::move(pending_.back());
        pending_.pop_back();
        const Tokens tokens = tokenize_cpp(text);
        scan(tokens, text == start_text && own_ != nullptr ? local_names(tokens) : Strings(), file->path,
             bound.literals);
      }
    } while (include_definitions());
    append(bound.spans, spans_);
    Binding& binding = bound.binding.value();
    for (const auto& [name, text] : parts_) binding.parts[name] = short_hash(text);
    for (const auto& [file, is_support] : files_) {
      if (is_support) binding.files[file->path] = file->hash;
    }
    for (const File* file : tables_) binding.files[file->path] = file->hash;
  }

  void bind_cmake_macros(Binding& binding) const {
    for (const auto& [name, values] : binder_.cmake_macros()) {
      if (followed_.contains(name)) binding.parts["CMake's macro " + name] = short_hash(compact_json(values));
    }
  }

  void leave_out(const File& file) { whole_ = &file; }

 private:
  void add(const File& file, const std::string& part, const std::string& text) {
    parts_[part] += text;
    pending_.emplace_back(&file, text);
  }

  void add(const File& file, const std::string& part, const Declaration& declaration) {
    add(file, part, file.text_of(declaration, false));
    spans_.push_back(span_of(part, file.source.slice(declaration.begin, declaration.end)));
  }

  void include(const File& file, bool is_support) {
    if (std::ranges::any_of(files_, [&](const auto& entry) { return entry.first == &file; })) return;
    files_.emplace_back(&file, is_support);
    // Product headers are looked at one level deep, and only for macros.
    for (const auto& header : is_support ? file.includes : Strings()) {
      const std::string path = binder_.find_header(header, file.path);
      const File* included = path.empty() ? nullptr : binder_.load(path);
      if (included == nullptr) continue;
      const bool is_framework = contains(path, "gtest/") || contains(path, "gmock/") || contains(path, "catch2/") ||
                                is_one_of(fs::path(path).stem().native(), {"catch", "catch_amalgamated", "doctest"});
      if (is_framework) continue;
      include(*included, binder_.workspace_.config.layout.is_test_side(path));
      for (const char* extension : {".cpp", ".cc", ".c"}) {
        const File* body = binder_.workspace_.config.layout.is_test_side(path)
                               ? binder_.load(fs::path(path).replace_extension(extension))
                               : nullptr;
        if (body != nullptr) include(*body, true);
      }
    }
  }

  [[nodiscard]] bool is_macro(const std::string& name) const {
    return std::ranges::any_of(files_, [&](const auto& file) {
      const auto [first, last] = file.first->by_name.equal_range(name);
      return std::any_of(first, last, [](const auto& one) { return one.second.kind == Declaration::Kind::directive; });
    });
  }

  void scan(const Tokens& tokens, const Strings& locals, const std::string& includer, Strings& literals) {
    for (const auto& token : tokens) {
      if (token.kind == Token::Kind::word && (!is_in(token.text, locals) || is_macro(token.text))) follow(token.text);
      if (is_one_of(token.text, {"directory_iterator", "recursive_directory_iterator", "opendir"}))
        literals.emplace_back("*");
      if (token.kind == Token::Kind::directive) scan(directive_tokens(token), {}, includer, literals);
      if (!token.text.starts_with('"') || token.text.size() <= 2) continue;
      literals.push_back(token.text.substr(1, token.text.size() - 2));
      if (&token != tokens.data() && *std::prev(&token) == "include")
        add_whole(binder_.find_header(literals.back(), includer));
    }
  }

  /// A file that is included in the middle of a declaration, such as a table of cases.
  void add_whole(const std::string& path) {
    const File* file =
        path.empty() || !binder_.workspace_.config.layout.is_test_side(path) ? nullptr : binder_.load(path);
    if (file != nullptr && followed_.insert("#" + path).second) {
      add(*file, path + ": included text", spell(file->source.tokens()));
      tables_.insert(file);
    }
  }

  /// Returns whether it added any.
  bool add_named_members() {
    for (const auto& [file, is_support] : files_) {
      if (!is_support || file == whole_) continue;
      for (const auto& [fixture, member] : file->passive) {
        for (const auto& name : followed_.contains(fixture) ? declared_names(file->source, member) : Strings()) {
          const std::string part = fmt::format("{}helper {}::{}", file == own_ ? "" : file->path + ": ", fixture, name);
          if (followed_.contains(name) && followed_.insert(part + std::to_string(member.begin)).second)
            add(*file, part, member);
        }
      }
    }
    return !pending_.empty();
  }

  /// Takes in the test-side files that define what the headers only declare. Returns whether there was a new one.
  bool include_definitions() {
    const std::size_t before = files_.size();
    for (const auto& [header, is_support] : std::vector(files_)) {
      if (!is_support || !is_cpp_header(header->path)) continue;
      for (const auto& [name, declaration] : header->by_name) {
        if (!followed_.contains(name)) continue;
        for (const File* file : binder_.sources_with(name)) {
          if (file->completes(name, *header, declaration)) include(*file, true);
        }
      }
    }
    return files_.size() > before;
  }

  void follow(const std::string& name) {
    if (!followed_.insert(name).second) return;
    std::vector<std::pair<const File*, bool>> files = files_;
    std::ranges::sort(files, {}, [](const auto& entry) { return entry.first->path; });
    for (const auto& [file, is_support] : files) {
      if (file == whole_) continue;
      for (auto [entry, end] = file->by_name.equal_range(name); entry != end; ++entry) {
        const bool is_macro = entry->second.kind == Declaration::Kind::directive;
        if (!is_support && !(is_macro && is_test_vocabulary(name))) continue;
        add(*file, (file == own_ ? "" : file->path + ": ") + (is_macro ? "macro " : "helper ") + name, entry->second);
        for (const auto& scope : split(entry->second.scope, "::")) follow("using " + scope);
      }
    }
  }

  CppBinder& binder_;
  const File& start_;
  const File* own_;
  const File* whole_ = nullptr;
  std::vector<std::pair<const File*, bool>> files_;  ///< With whether each is test support or product.
  std::map<std::string, std::string> parts_;
  std::vector<Span> spans_;
  std::set<const File*> tables_;
  std::set<std::string> followed_;
  std::vector<std::pair<const File*, std::string>> pending_;
};

CppBinder::CppBinder(const Workspace& workspace) : workspace_(workspace) {}

CppBinder::~CppBinder() = default;

BoundTest CppBinder::bind(const TestRef& test, const Strings& harness, const std::string& recorded) {
  BoundTest bound;
  const File* file = load(test.file);
  if (file == nullptr) return bound;
  const auto text_of_all = [&](const std::vector<Declaration>& definitions) {
    std::string text;
    for (const auto& definition : definitions) text += file->text_of(definition, true);
    return text;
  };
  const auto definitions = file->tests.find(test.name);
  if (definitions == file->tests.end()) {
    for (const auto& [name, others] : file->tests) {
      if (short_hash(text_of_all(others)) == recorded) bound.renamed_to = name;
    }
    return bound;
  }
  bound.binding.emplace();
  Reach from_test(*this, *file, true);
  from_test.bind("test", text_of_all(definitions->second), bound);
  for (const auto& definition : definitions->second)
    bound.spans.push_back(span_of("test", file->source.slice(definition.begin, definition.end)));
  if (harness.empty()) from_test.bind_cmake_macros(*bound.binding);

  for (const auto& path : harness) add_whole_file(path, path + ": harness", bound);
  return bound;
}

BoundTest CppBinder::bind_program(const std::string& file, const Strings& harness) {
  if (load(file) == nullptr) return {};
  BoundTest bound{Binding()};
  add_whole_file(file, "test", bound);
  for (const auto& path : harness) add_whole_file(path, path + ": harness", bound);
  return bound;
}

BoundTest CppBinder::bind_harness(const Strings& harness) {
  BoundTest bound{Binding()};
  for (const auto& path : harness) add_whole_file(path, path + ": harness", bound);
  return bound;
}

void CppBinder::add_whole_file(const std::string& path, const std::string& part, BoundTest& bound) {
  const File* whole = load(path);
  if (whole == nullptr) return;
  // Includes are left out, since formatters sort them. What they bring in is followed instead.
  Tokens tokens = whole->source.tokens();
  std::erase_if(tokens, [](const Token& token) { return !included_header(token).empty(); });
  Reach reach(*this, *whole, false);
  reach.leave_out(*whole);
  reach.bind(part, spell(tokens), bound);
}

const CppBinder::File* CppBinder::load(const std::string& path) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = files_.find(path); found != files_.end()) return found->second.get();
  }
  const auto text = workspace_.read(path);
  auto file = text ? std::make_unique<File>(path, *text) : nullptr;
  const std::scoped_lock lock(mutex_);
  return files_.try_emplace(path, std::move(file)).first->second.get();
}

std::vector<const CppBinder::File*> CppBinder::sources_with(const std::string& name) {
  std::call_once(indexed_, [&] {
    for (const auto& path : workspace_.files()) {
      const bool is_candidate = is_cpp_source(path) && workspace_.config.layout.is_test_side(path) &&
                                !looks_generated(workspace_.config, path);
      const File* file = is_candidate ? load(path) : nullptr;
      if (file == nullptr) continue;
      for (const auto& [declared, declaration] : file->by_name) sources_by_name_[declared].push_back(file);
    }
  });
  const auto found = sources_by_name_.find(name);
  return found == sources_by_name_.end() ? std::vector<const File*>() : found->second;
}

const MacroValues& CppBinder::cmake_macros() {
  std::call_once(cmake_read_, [&] {
    for (const auto& path : workspace_.files()) {
      if (is_cmake_file(path) && !is_regression_file(workspace_.config, path))
        add_cmake_macros(workspace_.read(path).value_or(""), cmake_macros_);
    }
  });
  return cmake_macros_;
}

// The include path is not known without building, so a header is found by its name: beside the file, else anywhere.
std::string CppBinder::find_header(const std::string& header, const std::string& includer) {
  if (!contains(header, ".") || header.starts_with("gtest/")) return "";
  const std::scoped_lock lock(mutex_);
  if (by_file_name_.empty()) {
    for (const auto& path : workspace_.files()) by_file_name_.emplace(fs::path(path).filename(), path);
  }
  const std::string beside = (fs::path(includer).parent_path() / header).lexically_normal();
  std::string best;
  for (auto [entry, end] = by_file_name_.equal_range(fs::path(header).filename()); entry != end; ++entry) {
    const std::string& path = entry->second;
    if (path == beside) return path;
    if (("/" + path).ends_with("/" + header) && (best.empty() || workspace_.config.layout.is_test_side(path)))
      best = path;
  }
  return best;
}

}  // namespace pawl
