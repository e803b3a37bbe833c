#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace pawl {

/// An executable or shared library that pawl built: where its addresses come from, and what its functions call.
class ElfModule {
 public:
  struct Position {
    std::string file;
    int line = 0;
    int column = 0;
    std::string unit;  ///< The source file that was compiled.
  };

  struct Function {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::set<std::string> detector_calls;  ///< Those of `__assert_fail` and the leak checker's opt-outs that it calls.
  };

  explicit ElfModule(const fs::path& path);
  ElfModule(const ElfModule&) = delete;
  ElfModule& operator=(const ElfModule&) = delete;
  ~ElfModule();

  Position position(std::uint64_t address);
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;

  /// Where the basic block ends whose coverage call returns to `address`.
  [[nodiscard]] std::uint64_t block_end(std::uint64_t address) const;
  [[nodiscard]] const std::map<std::uint64_t, Function>& functions() const { return functions_; }

 private:
  struct UnitRange {
    std::uint64_t end;
    Dwarf_Die unit;
  };

  void read_units();
  void read_functions_and_calls();

  Descriptor file_;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  std::map<std::uint64_t, UnitRange> units_;
  std::map<std::uint64_t, Function> functions_;
  std::vector<std::uint64_t> block_starts_;
};

}  // namespace pawl
