#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "frameworks/test_reader.hpp"
#include "syntax/cmake_macros.hpp"
#include "syntax/cpp_source.hpp"

namespace pawl {

/// Binds C and C++ tests by their tokens: the test, and each declaration and macro that it reaches by name in its own
/// file, in the test-side headers that it includes, and in the files that define what those declare. The project's
/// CMake files build a test that has no harness, so the macros that it takes from them are bound too.
/// Safe to share between threads.
class CppBinder {
 public:
  explicit CppBinder(const Workspace& workspace);
  ~CppBinder();

  /// `harness` files are bound whole. `recorded` is the hash by which a renamed test is recognized.
  BoundTest bind(const TestRef& test, const Strings& harness, const std::string& recorded);
  /// Binds all of a file that is one test.
  BoundTest bind_program(const std::string& file, const Strings& harness);

  BoundTest bind_harness(const Strings& harness);

 private:
  struct File;
  class Reach;

  void add_whole_file(const std::string& path, const std::string& part, BoundTest& bound);
  const File* load(const std::string& path);

  /// The test-side source files that declare `name`.
  std::vector<const File*> sources_with(const std::string& name);
  const MacroValues& cmake_macros();
  std::string find_header(const std::string& header, const std::string& includer);

  const Workspace& workspace_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<File>> files_;
  std::multimap<std::string, std::string> by_file_name_;
  std::once_flag indexed_;
  std::map<std::string, std::vector<const File*>> sources_by_name_;
  std::once_flag cmake_read_;
  MacroValues cmake_macros_;
};

}  // namespace pawl
