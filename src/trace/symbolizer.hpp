#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "build/program.hpp"
#include "failure/failure_report.hpp"
#include "model/coverage.hpp"
#include "model/signature.hpp"
#include "syntax/cpp_source.hpp"
#include "trace/elf_module.hpp"

namespace pawl {

struct Address {
  std::string module;
  std::uint64_t offset = 0;

  auto operator<=>(const Address&) const = default;
};

/// Finds the project's source for addresses in what pawl built, each address once. Safe to share between threads.
class Symbolizer {
 public:
  struct Place {
    Frame frame;  ///< With no file if the address is not in the project's code.
    std::string unit;
    const ElfModule::Function* function = nullptr;

    [[nodiscard]] Site site() const { return {frame.file, frame.function}; }
  };

  explicit Symbolizer(const Program& program) : root_(program.root), folder_(program.folder), sources_(root_) {}

  /// A FrameResolver.
  bool resolve(Frame& frame);

  /// `address` is where a call returns to.
  const Place& caller(const Address& address) { return place({address.module, address.offset - 1}); }

  /// The project's functions that were linked into `module`.
  const std::vector<const Place*>& functions_of(const std::string& module);

  /// Adds the basic block whose coverage call returns to `address`.
  void add_block(const Address& address, Coverage& coverage);

  CppSources& sources() { return sources_; }

 private:
  const Place& place(const Address& address);
  ElfModule* module(const std::string& path);
  const std::string& project_file(const std::string& path);

  fs::path root_;
  fs::path folder_;
  CppSources sources_;
  std::recursive_mutex mutex_;
  std::map<std::string, std::unique_ptr<ElfModule>> modules_;
  std::map<std::string, std::string> files_;
  std::map<Address, Place> places_;
  std::map<Address, std::string> statements_;
  std::map<Address, std::set<int>> block_lines_;
  std::map<std::string, std::vector<const Place*>> functions_;
};

}  // namespace pawl
