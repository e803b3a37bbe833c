#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "targets/backend.hpp"
#include "targets/cpp_source.hpp"

namespace pawl {

/// Binds GoogleTest tests by their tokens: the test, and each declaration and macro that it reaches by name in its own
/// file and in the test-side headers that it includes. Safe to share between threads.
class CppBinder {
 public:
  explicit CppBinder(const Workspace& workspace);
  ~CppBinder();

  /// `harness` files are bound whole. `recorded` is the hash by which a renamed test is recognized.
  BoundTest bind(const TestRef& test, const Strings& harness, const std::string& recorded);

 private:
  struct File;
  class Reach;

  const File* load(const std::string& path);
  std::string find_header(const std::string& header, const std::string& includer);

  const Workspace& workspace_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<File>> files_;
  std::multimap<std::string, std::string> by_file_name_;
};

}  // namespace pawl
