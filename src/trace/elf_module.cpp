#include "trace/elf_module.hpp"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>

#include <algorithm>

#include "base/text.hpp"

namespace pawl {
namespace {

/// The entry of `ranges`, keyed by first address, that holds `address`.
template <typename Map>
auto* range_at(Map& ranges, std::uint64_t address) {
  auto after = ranges.upper_bound(address);
  return after != ranges.begin() && address < (--after)->second.end ? &after->second : nullptr;
}

/// Calls `visit(header, data, count)` for each section of the given type.
template <typename Visit>
void each_section(Elf* elf, GElf_Word type, const Visit& visit) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == type) {
      visit(header, section, static_cast<int>(header.sh_size / header.sh_entsize));
    }
  }
}

}  // namespace

ElfModule::ElfModule(const fs::path& path) : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw system_error("read", path);
  elf_version(EV_CURRENT);
  elf_ = elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr);
  dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  read_units();
  read_functions_and_calls();
}

ElfModule::~ElfModule() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

// clang writes no .debug_aranges, so libdw's own look-up by address would find nothing.
void ElfModule::read_units() {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
      if (begin > 1) units_.try_emplace(begin, UnitRange{end, die});  // Discarded duplicates start at 0 or 1.
    }
  }
}

void ElfModule::read_functions_and_calls() {
  std::map<std::size_t, std::string> watched;
  each_section(elf_, SHT_SYMTAB, [&](const GElf_Shdr& header, Elf_Scn* section, int count) {
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; i < count && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
        functions_.try_emplace(symbol.st_value, Function{symbol.st_value, symbol.st_value + symbol.st_size, {}});
      }
      std::string_view name = elf_strptr(elf_, header.sh_link, symbol.st_name);
      name = name.substr(0, name.find('@'));
      if (is_one_of(name, {"__sanitizer_cov_trace_pc", "__assert_fail", "__lsan_disable", "__lsan_ignore_object"}))
        watched[i] = name;
    }
  });
  each_section(elf_, SHT_RELA, [&](const GElf_Shdr& header, Elf_Scn* section, int count) {
    GElf_Shdr patched;
    const bool loaded = (header.sh_flags & SHF_ALLOC) != 0;
    if (loaded || gelf_getshdr(elf_getscn(elf_, header.sh_info), &patched) == nullptr ||
        (patched.sh_flags & SHF_EXECINSTR) == 0)
      return;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Rela relocation;
    for (int i = 0; i < count && gelf_getrela(data, i, &relocation) != nullptr; ++i) {
      const auto symbol = watched.find(GELF_R_SYM(relocation.r_info));
      if (symbol == watched.end()) continue;
      if (symbol->second == "__sanitizer_cov_trace_pc") {
        block_starts_.push_back(relocation.r_offset);
      } else if (Function* caller = range_at(functions_, relocation.r_offset)) {
        caller->detector_calls.insert(symbol->second);
      }
    }
  });
  std::ranges::sort(block_starts_);
}

ElfModule::Position ElfModule::position(std::uint64_t address) {
  UnitRange* range = range_at(units_, address);
  Dwarf_Line* row = range == nullptr ? nullptr : dwarf_getsrc_die(&range->unit, address);
  const char* file = row == nullptr ? nullptr : dwarf_linesrc(row, nullptr, nullptr);
  if (file == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&range->unit, DW_AT_comp_dir, &attribute));
  const char* unit = dwarf_diename(&range->unit);
  const fs::path base = folder == nullptr ? "" : folder;
  Position found{.file = base / file, .unit = base / (unit == nullptr ? "" : unit)};
  dwarf_lineno(row, &found.line);
  dwarf_linecol(row, &found.column);
  return found;
}

const ElfModule::Function* ElfModule::function_at(std::uint64_t address) const { return range_at(functions_, address); }

std::uint64_t ElfModule::block_end(std::uint64_t address) const {
  const Function* function = function_at(address);
  if (function == nullptr) return address;
  const auto next = std::ranges::lower_bound(block_starts_, address);
  return next == block_starts_.end() ? function->end : std::min(function->end, *next - 1);
}

}  // namespace pawl
