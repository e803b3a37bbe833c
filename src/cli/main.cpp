#include "cli/main.hpp"

#include <sched.h>

#include <array>
#include <iostream>

#include "base/interrupt.hpp"
#include "base/keeper.hpp"
#include "cli/commands.hpp"
#include "store/cache.hpp"

namespace pawl {
namespace {

struct CommandEntry {
  const char* name;
  Action (*define)(CLI::App&, Session&);
  const char* summary;
};

constexpr std::array<CommandEntry, 18> command_table{{
    {"init", define_init, "Detect harnesses and packages, and write pawl.json"},
    {"scan", define_scan, "Search for failures by running your code on generated input"},
    {"save", define_save, "Turn failing inputs into minimized regression tests"},
    {"adopt", define_adopt, "Guard the tests that you have, if they fail without their fix"},
    {"list", define_list, "List the findings"},
    {"show", define_show, "Show the evidence for one finding"},
    {"check", define_check, "Check that no regression is missing, moved or weakened; runs nothing"},
    {"plan", define_plan, "Print the jobs that `verify --ci` would run"},
    {"verify", define_verify, "Check and run every regression (--ci), or run one finding"},
    {"prove", define_prove, "Show that each test fails on its buggy commit and passes today"},
    {"affected", define_affected, "Say which guarded bugs a branch or release has, and what to backport"},
    {"bisect", define_bisect, "Name the commits that brought and fixed a bug, and the tags in between"},
    {"rebind", define_rebind, "Accept an edit or a move of a test that still catches its bug"},
    {"retire", define_retire, "Remove a regression, and leave a record of why"},
    {"audit", define_audit, "Report which tests overlap, are unstable, or notice sampled faults"},
    {"report", define_report, "Merge the reports of shards, or write the state of the guard as one HTML page"},
    {"doctor", define_doctor, "Say which tools and history were found, and how to get the rest"},
    {"reindex", define_reindex, "Rebuild the index of .pawl/ from the findings there"},
}};

int usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

constexpr const char* out_of_memory =
    "pawl ran out of memory\nnext: give it more, lower -j, or look for a very large input or pawl.json";

/// Destructors may need memory too, and then the exception cannot reach its handler.
[[noreturn]] void end_without_unwinding() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    std::cerr << "error: " << out_of_memory << "\n";
    std::_Exit(2);
  } catch (const std::exception& error) {
    std::cerr << "internal error: " << error.what() << "\n";
  }
  std::abort();
}

int run_action(const Action& action, const std::string& name, Session& session) {
  try {
    if (!session.directory.empty() && !fs::is_directory(session.directory))
      throw Error(session.directory + " is not a folder", "correct the value of -C");
    if (!session.directory.empty()) fs::current_path(session.directory);
    try {
      const int code = action();
      trim_cache();
      return code;
    } catch (const fs::filesystem_error& error) {
      errno = error.code().value();
      throw system_error("use", error.path2().empty() ? error.path1() : error.path2());
    }
  } catch (const Error& error) {
    return session.fail(name, error.describe());
  } catch (const std::bad_alloc&) {
    return session.fail(name, out_of_memory);
  } catch (const Interrupted&) {
    return session.fail(name, "interrupted");
  } catch (const OutOfSpace& error) {
    return session.fail(name, error.what());
  } catch (const std::exception& error) {
    return session.fail(
        name, Error(std::string("internal error: ") + error.what(), "report this as a bug in pawl").describe());
  }
}

}  // namespace

int run_command_line(int argc, char** argv) {
  catch_interrupts();
  const Keeper keeper;
  std::set_terminate(end_without_unwinding);
  Session session;
  session.threads = usable_cores();
  CLI::App app(
      "pawl keeps fixed bugs fixed. It finds or writes a test for each fix, and stops CI when a test no longer catches "
      "its bug.",
      "pawl");
  app.fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", "pawl " PAWL_VERSION);
  app.add_option("-C", session.directory, "Run as if started in this folder")->option_text("DIR");
  app.add_option("-j", session.threads, "How many things to run at once; by default, one per core")
      ->check(CLI::Range(1, 1024))
      ->option_text("N");
  app.add_option("--json", session.json_path, "Also write the result as JSON; with -, stdout holds only that")
      ->option_text("PATH");
  app.add_flag("--verbose", session.verbose, "List every test with the steps of its proof, and what a scan left out");
  std::string format;  // For the build, which installs what this prints.
  app.add_option("--describe", format)->check(CLI::IsMember({"man", "bash", "zsh"}))->group("");
  std::map<std::string, Action> actions;
  for (const auto& entry : command_table)
    actions[entry.name] = entry.define(*app.add_subcommand(entry.name, entry.summary), session);

  const auto chosen = [&] { return app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name(); };
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const bool is_unknown_command =
        chosen().empty() && !app.remaining().empty() && !app.remaining().front().starts_with('-');
    const std::string hint = is_unknown_command ? suggest(app.remaining().front(), keys_of(actions))
                                                : "see `pawl " + chosen() + (chosen().empty() ? "" : " ") + "--help`";
    // The value of an unknown flag is taken for an argument, and the complaint about that would mislead.
    const Strings unknown = chosen().empty() ? Strings() : app.remaining(true);
    return session.fail(chosen(),
                        Error(unknown.empty() ? error.what() : CLI::ExtrasError(unknown).what(), hint).describe());
  }
  if (chosen().empty()) {
    (format.empty() ? std::cerr : std::cout) << (format.empty() ? app.help() : describe_commands(app, format));
    return format.empty() ? 2 : 0;
  }
  return run_action(actions.at(chosen()), chosen(), session);
}

}  // namespace pawl
