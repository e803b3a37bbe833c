#include "frameworks/whole_files.hpp"

#include "base/hash.hpp"
#include "syntax/braced_source.hpp"
#include "syntax/cpp_tokens.hpp"
#include "tree/file_types.hpp"

namespace pawl {

std::string WholeFiles::hash_of_tests(const std::string& file, const std::string& text) const {
  if (is_cpp_source(file) || is_cpp_header(file)) return short_hash(spell(tokenize_cpp(text)));
  const auto dialect = dialect_of(file);
  return short_hash(dialect ? spell(tokenize_braced(*dialect, text)) : clean_text(text));
}

std::vector<BoundTest> WholeFiles::bind(const Workspace& tree, const TestSpecs& regressions) {
  std::vector<BoundTest> bound(regressions.size());
  for (std::size_t i = 0; i < regressions.size(); ++i) {
    const std::string& file = regressions[i]->test.file;
    if (const auto text = tree.read(file))
      bound[i].binding = {{{"test", hash_of_tests(file, *text)}}, {{file, sha256(*text)}}};
  }
  return bound;
}

}  // namespace pawl
