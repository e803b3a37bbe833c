#pragma once

#include "proof/shared_trees.hpp"
#include "undo/merge.hpp"

namespace pawl {

/// Carries one part of an undo from the commit that had it through each later change of its files. Narrowest first.
std::vector<RemadeUndo> remake_undo(const ProofContext& context, const Claim& claim, const Undo& part);

/// One of those, from `commit`: it takes the old side of each function in which a later edit collides. Nothing if a
/// file is gone, or this clone lacks a version of one.
std::optional<RemadeUndo> carry_by_function(const ProofContext& context, const std::string& commit, const Undo& undo);

}  // namespace pawl
