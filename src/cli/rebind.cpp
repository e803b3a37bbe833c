#include "upkeep/rebind.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_rebind(CLI::App& command, Session& session) {
  struct Flags {
    Strings ids;
    bool unproven = false;
    RebindOptions options;
  };
  const auto flags = std::make_shared<Flags>();
  auto* ids = command.add_option("ID", flags->ids,
                                 "The regressions whose tests changed or moved, or a target for all of its own");
  auto* pin = command.add_flag("--pin", flags->options.pin,
                               "Add an assertion on what the input does now that the bug is fixed");
  auto* original =
      command.add_flag("--original", flags->options.original, "Use the original input in place of the minimized one")
          ->excludes(pin);
  auto* unproven = command.add_flag("--unproven", flags->unproven,
                                    "Accept the test without seeing it fail; every report will say so");
  command.add_option("--reason", flags->options.unproven, "Why it cannot be proven")
      ->needs(unproven)
      ->option_text("TEXT");
  auto* test =
      command.add_option("--test", flags->options.test, "Where the test is now, if it was both moved and edited")
          ->option_text("FILE::TEST");
  auto* undo = command
                   .add_option("--undo", flags->options.undo,
                               "Take a new undo from this patch, as `git diff` prints it, and prove it")
                   ->excludes(pin, original, unproven)
                   ->option_text("PATCH");
  command
      .add_flag("--all", flags->options.all,
                "Accept each edited, moved or replaced test that keeps its symptoms; store missing undos")
      ->excludes(ids, pin, original, unproven, test, undo);
  command
      .add_option("--base", flags->options.base,
                  "Look for the replacement of a lost test among the changes since this revision")
      ->option_text("REV");
  return [flags, &session] {
    if (flags->ids.empty() && !flags->options.all)
      throw Error("rebind needs an ID, or --all", "`pawl check` shows what changed");
    if (flags->unproven && trim(flags->options.unproven).empty())
      throw Error("--unproven needs a reason", "say why the change cannot be proven, with --reason");
    return session.show(rebind_regressions(session.services(), flags->ids, flags->options));
  };
}

}  // namespace pawl
