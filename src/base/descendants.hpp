#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>

namespace pawl {

// A daemon leaves its group and its parent, and may clear its environment, but it keeps its limits. Linux ignores the
// limit on file locks, so that one holds a mark which says which child of pawl a process descends from.

using ProcessMark = std::uint64_t;

/// Another one for each call.
ProcessMark new_process_mark();

/// Safe to call after vfork().
void mark_this_process(ProcessMark mark) noexcept;

/// So that a pawl which started this one leaves this process alone.
void unmark_this_process();

std::set<pid_t> processes_with(ProcessMark mark);

/// Returns when they are gone.
void kill_processes_with(ProcessMark mark, const std::set<pid_t>& spared = {});

/// The same for every mark of this run.
void kill_all_marked_processes();

}  // namespace pawl
