#include "core/workload/decoding_step.h"

#include "core/base/required.h"
#include "core/workload/checked.h"

namespace shardscape {
namespace {

bool correspond(const Layer& prefill, const Layer& decode)
{
    const auto sameSources = [](const Operand& a, const Operand& b) {
        return a.role == b.role && std::ranges::equal(a.feeds, b.feeds, {}, &Feed::producer, &Feed::producer);
    };
    return prefill.name == decode.name && prefill.kind == decode.kind &&
           prefill.output.shape.size() == decode.output.shape.size() &&
           std::ranges::equal(prefill.operands, decode.operands, sameSources);
}

/// A loop may be split if decoding has it at the same length and in the same order, or has only one token there.
PerLoop<bool> splittableInBoth(const Layer& prefill, const Layer& decode)
{
    PerLoop<bool> splittable = prefill.splittable;
    std::optional<Loop> previous;
    for (const Loop loop : allLoops) {
        const std::optional<Loop> twin = loopInDecoding(prefill, decode, loop);
        if (twin && prefill.loops[loop] > 1) {
            splittable[loop] = splittable[loop] && decode.splittable[*twin] &&
                               decode.loops[*twin] == prefill.loops[loop] && twin > previous;
            previous = std::max(previous, twin);
        }
    }
    return splittable;
}

} // namespace

const Decoding& decodingOf(const Network& network)
{
    return required(network.decoding);
}

std::optional<Loop> loopInDecoding(const Layer& prefill, const Layer& decode, Loop loop)
{
    const auto axis = prefill.output.axisOf(loop);
    return loop == Loop::C ? loop : (axis ? decode.output.axes[*axis].loop : std::nullopt);
}

Network withDecoding(Network prefill, Network decode, std::int64_t promptTokens, std::int64_t outputTokens)
{
    if (!std::ranges::equal(prefill.layers, decode.layers, correspond)) {
        throw ShapeError("its prefill and its decoding have different layers, so they cannot share a placement");
    }
    for (const LayerId id : prefill.layers.ids()) {
        prefill.layers[id].splittable = splittableInBoth(prefill.layers[id], decode.layers[id]);
        prefill.layers[id].shareable = false;
    }
    for (const std::string& warning : decode.warnings) {
        if (std::ranges::count(prefill.warnings, warning) == 0) {
            prefill.warnings.push_back(warning);
        }
    }
    prefill.decoding = {promptTokens, outputTokens, std::make_shared<const Network>(std::move(decode))};
    return prefill;
}

std::optional<std::string> findDecodingFault(const Network& network)
{
    const auto suit = [](const Layer& prefill, const Layer& decode) {
        return correspond(prefill, decode) && !prefill.shareable &&
               prefill.splittable == splittableInBoth(prefill, decode);
    };
    const Network& decode = *decodingOf(network).decode;
    if (decode.decoding || !std::ranges::equal(network.layers, decode.layers, suit)) {
        return "its decoding step does not correspond to its prefill";
    }
    return std::nullopt;
}

} // namespace shardscape
