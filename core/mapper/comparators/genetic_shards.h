#pragma once

#include "core/base/random.h"
#include "core/mapper/workspace.h"

namespace shardscape {

/// An assignment with its step-model costs.
struct Genome {
    Assignment assignment{};
    /// Each layer's own cost and that of its incoming edges.
    IdVector<LayerId, Seconds> costs{};
    Seconds latency{};
};

/// The better of two members drawn from a population that is sorted best first.
template <typename Member>
const Member& tournament(const std::vector<Member>& ranked, Random& random)
{
    const std::size_t one = random.below(ranked.size());
    return ranked[std::min(one, random.below(ranked.size()))];
}

/// The inner level of the genetic search. Safe on any thread.
class ShardEvolution {
public:
    ShardEvolution(const Workspace& workspace, const SetList& sets);

    /// The best shards that it finds for layers on the given sets. Its first members inherit from `parents`.
    [[nodiscard]] Genome evolve(const Configuration& configuration, const IdVector<LayerId, const DeviceSet*>& setOf,
                                const std::vector<const Genome*>& parents, Random& random) const;

private:
    using Options = IdVector<LayerId, const ChoiceList*>;

    [[nodiscard]] ChoiceList choicesOn(LayerId layer, const DeviceSet* set) const;
    [[nodiscard]] Genome costed(Assignment assignment, const Genome* like) const;
    [[nodiscard]] Genome offspring(const std::vector<Genome>& ranked, const Options& options, Random& random) const;

    const Workspace& m_workspace;
    std::map<const DeviceSet*, IdVector<LayerId, ChoiceList>> m_choices;
};

} // namespace shardscape
