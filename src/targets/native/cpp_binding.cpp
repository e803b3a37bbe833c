#include "targets/native/cpp_binding.hpp"

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "targets/native/cpp_names.hpp"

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
  Strings includes = {};

  File(std::string file_path, const std::string& text)
      : path(std::move(file_path)), hash(sha256(text)), source(text), conditions(conditions_of(source.tokens())) {
    for (const auto& declaration : source.declarations()) {
      if (declaration.is_member || declaration.kind == Declaration::Kind::directive) continue;
      if (const std::string name = test_name_of(source, declaration); !name.empty()) tests[name].push_back(declaration);
      for (const auto& name : declared_names(source, declaration)) by_name.emplace(name, declaration);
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

  /// A test is spelled without its own name, so that it is recognized after a rename.
  [[nodiscard]] std::string text_of(const Declaration& declaration, bool is_test) const {
    const std::size_t begin = is_test ? declaration.body : declaration.begin;
    const bool has_fixture = is_test && declaration.name != "TEST";
    const std::string head =
        has_fixture ? declaration.name + " " + source.tokens()[declaration.body - 4].text : declaration.name;
    return conditions[declaration.begin] + (is_test ? head + " " : declaration.scope) +
           spell(source.slice(begin, declaration.end));
  }
};

/// Collects the parts that some starting text depends on.
class CppBinder::Reach {
 public:
  Reach(CppBinder& binder, const File& start, bool start_is_test)
      : binder_(binder), own_(start_is_test ? &start : nullptr) {
    include(start, true);
  }

  void add(const std::string& part, const std::string& text) {
    parts_[part] += text;
    pending_.push_back(text);
  }

  void finish(BoundTest& bound) {
    follow("operator");
    while (!pending_.empty()) {
      const std::string text = std::move(pending_.back());
      pending_.pop_back();
      scan(tokenize_cpp(text), bound.literals);
    }
    Binding& binding = bound.binding.value();
    for (const auto& [name, text] : parts_) binding.parts[name] = short_hash(text);
    for (const auto& [file, is_support] : files_) {
      if (is_support) binding.files[file->path] = file->hash;
    }
  }

  void leave_out(const File& file) { whole_ = &file; }

 private:
  void include(const File& file, bool is_support) {
    if (std::ranges::any_of(files_, [&](const auto& entry) { return entry.first == &file; })) return;
    files_.emplace_back(&file, is_support);
    // Product headers are looked at one level deep, and only for macros.
    for (const auto& header : is_support ? file.includes : Strings()) {
      const std::string path = binder_.find_header(header, file.path);
      const File* included = path.empty() ? nullptr : binder_.load(path);
      if (included == nullptr) continue;
      const bool is_framework = contains(path, "gtest/") || contains(path, "gmock/");
      if (is_framework) continue;
      include(*included, is_test_side(path));
      for (const char* extension : {".cpp", ".cc", ".c"}) {
        const File* body = is_test_side(path) ? binder_.load(fs::path(path).replace_extension(extension)) : nullptr;
        if (body != nullptr) include(*body, true);
      }
    }
  }

  void scan(const Tokens& tokens, Strings& literals) {
    for (const auto& token : tokens) {
      if (token.kind == Token::Kind::word) follow(token.text);
      if (token.kind == Token::Kind::directive) scan(directive_tokens(token), literals);
      if (token.text.starts_with('"') && token.text.size() > 2)
        literals.push_back(token.text.substr(1, token.text.size() - 2));
    }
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
        add((file == own_ ? "" : file->path + ": ") + (is_macro ? "macro " : "helper ") + name,
            file->text_of(entry->second, false));
      }
    }
  }

  CppBinder& binder_;
  const File* own_;
  const File* whole_ = nullptr;
  std::vector<std::pair<const File*, bool>> files_;  ///< With whether each is test support or product.
  std::map<std::string, std::string> parts_;
  std::set<std::string> followed_;
  Strings pending_;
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
  from_test.add("test", text_of_all(definitions->second));
  from_test.finish(bound);

  for (const auto& path : harness) {
    const File* whole = load(path);
    if (whole == nullptr) continue;
    // Includes are left out, since formatters sort them. What they bring in is followed instead.
    Tokens tokens = whole->source.tokens();
    std::erase_if(tokens, [](const Token& token) { return !included_header(token).empty(); });
    Reach from_harness(*this, *whole, false);
    from_harness.leave_out(*whole);
    from_harness.add(path + ": harness", spell(tokens));
    from_harness.finish(bound);
  }
  return bound;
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
    if (("/" + path).ends_with("/" + header) && (best.empty() || is_test_side(path))) best = path;
  }
  return best;
}

}  // namespace pawl
