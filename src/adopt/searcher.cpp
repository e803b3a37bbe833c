#include "adopt/searcher.hpp"

#include "base/grouping.hpp"

namespace pawl {

Searcher::OwnTools::OwnTools(const Services& services, std::size_t number)
    : workspace(services.workspace), tools(workspace), prover(tools, tools, services.history) {
  workspace.slot += std::to_string(number);
}

Searcher::Searcher(std::size_t number, const Services& services, Adoption& adoption, const Strings& paths,
                   const std::vector<Manifest>& known, Findings& result)
    : own_(number == 0 ? nullptr : std::make_unique<OwnTools>(services, number)),
      services_(own_ ? Services{own_->workspace, own_->tools, services.history, own_->prover} : services),
      catalog_(services_, adoption, paths, where(known, std::not_fn(&Manifest::adopted))),
      search_(services_, adoption, catalog_, known, result) {}

std::size_t count_searchers(const Services& services, const Fixes& open) {
  constexpr std::size_t quick_to_build = 2 * mebibyte;  // Of sources, which take a few minutes at most.
  constexpr std::ptrdiff_t most_searchers = 4;
  constexpr std::ptrdiff_t fewest_changes_each = 2;
  const auto is_compiled = [&](const std::string& file) { return services.tools.is_compiled(file); };
  const auto compiled =
      std::ranges::count_if(open, [&](const Fix* fix) { return std::ranges::any_of(fix->product, is_compiled); });
  std::size_t size = 0;
  for (const auto& file : compiled == 0 ? Strings() : where(services.workspace.files(), is_compiled)) {
    std::error_code unreadable;
    size += std::min<std::uintmax_t>(fs::file_size(services.workspace.root / file, unreadable), quick_to_build);
    if (size >= quick_to_build) return 1;
  }
  return std::clamp<std::ptrdiff_t>(compiled / fewest_changes_each, 1,
                                    std::min<std::ptrdiff_t>(services.workspace.threads, most_searchers));
}

}  // namespace pawl
