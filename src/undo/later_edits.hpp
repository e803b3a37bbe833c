#pragma once

#include "model/manifest.hpp"

namespace pawl {

/// What became of the lines of a fix.
enum class Fate {
  edited_beside,  ///< Other words of them changed. The undo takes back the words of the fix, and no others.
  edited,         ///< Most of their words still stand, but an undo would take back later edits too.
  unknown,
};

/// `then` is a hunk as the fix made it, and `now` the same at a place that was guessed for it.
Fate fate_of(const Hunk& then, const Hunk& now);

/// Whether most words of each fixed line stand in one of `lines`.
bool stand_among(const Strings& fixed, const Strings& lines);

}  // namespace pawl
