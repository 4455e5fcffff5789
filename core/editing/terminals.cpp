#include "core/editing/terminals.h"

#include "core/base/input_error.h"
#include "core/plan/terminals.h"

#include <fmt/core.h>

#include <algorithm>

namespace shardscape {
namespace {

/// The layer that the search would take the entry to mean. Invalid if there is none.
LayerId layerOfTerminal(const Network& network, const Terminal& terminal, bool isInput)
{
    System probe; // With no host, the entry's own layer is the only one that gets a node.
    (isInput ? probe.inputs : probe.outputs).push_back({terminal.tensor, NodeId(0)});
    try {
        const IdVector<LayerId, Station> stations = findStations(network, probe);
        return LayerId(std::ranges::find(stations, NodeId(0), &Station::node) - stations.begin());
    } catch (const InputError&) {
        return {};
    }
}

void listOneKind(const Network* network, const System& system, bool isInput, std::vector<TerminalChoice>& choices)
{
    std::map<LayerId, TerminalChoice> known;
    for (const LayerId layer : network != nullptr ? network->layers.ids() : IdRange<LayerId>{}) {
        if (network->layers[layer].kind == (isInput ? LayerKind::Input : LayerKind::Output)) {
            known[layer] = {isInput, {network->layers[layer].name, system.host()}};
        }
    }
    for (const Terminal& terminal : isInput ? system.inputs : system.outputs) {
        if (const LayerId layer = network != nullptr ? layerOfTerminal(*network, terminal, isInput) : LayerId();
            layer.valid()) {
            known[layer].terminal = terminal;
        } else {
            choices.push_back({isInput, terminal, false});
        }
    }
    for (const auto& [layer, choice] : known) {
        choices.push_back(choice);
    }
}

} // namespace

std::vector<TerminalChoice> listTerminals(const Network* network, const System& system)
{
    std::vector<TerminalChoice> choices;
    listOneKind(network, system, true, choices);
    listOneKind(network, system, false, choices);
    return choices;
}

void setTerminals(System& system, const std::vector<TerminalChoice>& choices)
{
    system.inputs.clear();
    system.outputs.clear();
    for (const auto& [isInput, terminal, inNetwork] : choices) {
        if (terminal.node.valid() && (terminal.node != system.host() || terminal.ready != Seconds{})) {
            (isInput ? system.inputs : system.outputs).push_back(terminal);
        }
    }
}

std::vector<Fault> findTerminalFaults(const Network& network, const System& system)
{
    std::vector<Fault> faults;
    for (const auto& [isInput, terminal, inNetwork] : listTerminals(&network, system)) {
        if (!inNetwork) {
            faults.push_back({fmt::format("the network has no {} '{}'; remove it under Inputs and outputs",
                                          isInput ? "input" : "output", terminal.tensor),
                              terminal.node});
        }
    }
    return faults;
}

} // namespace shardscape
