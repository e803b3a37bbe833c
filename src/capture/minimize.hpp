#pragma once

#include <functional>
#include <string>

#include "base/clock.hpp"
#include "model/finding.hpp"

namespace pawl {

/// Whether a candidate still shows the same bug.
using StillFails = std::function<bool(const std::string&)>;

/// Shrinks `input` by JSON structure, lines and bytes until nothing more can go or the budget is spent. Every step is
/// one that `still_fails` accepted. With `json_only`, the result is a JSON object followed by a line end.
std::string minimize(std::string input, const StillFails& still_fails, bool json_only, Seconds budget,
                     Minimization& record);

/// The same for a packed folder: it drops files, then shrinks each that is left.
std::string minimize_folder(const std::string& packed, const StillFails& still_fails, Seconds budget,
                            Minimization& record);

}  // namespace pawl
