#pragma once

#include "core/base/required.h"
#include "core/io/networks/network_file.h"
#include "core/workload/invariants.h"
#include "tests/support/errors.h"

#include <QString>
#include <QTest>

#include <stdexcept>

namespace shardscape::testing {

/// Every network that a test reads must keep the contracts of layer.h.
inline Network sound(Network network)
{
    if (const auto fault = findNetworkFault(network)) {
        throw std::logic_error(*fault);
    }
    return network;
}

inline const Layer& layerNamed(const Network& network, std::string_view name)
{
    return network.layers[required(network.findLayer(name))];
}

/// The operators of the layers that users see, each with those fused into it: "Conv+Relu MaxPool".
inline QString outline(const Network& network)
{
    QStringList layers;
    for (const Layer& layer : network.layers) {
        std::string text = layer.op;
        for (const FusedOp& fused : layer.fused) {
            text += "+" + fused.op;
        }
        if (!layer.isBoundary()) {
            layers.append(QString::fromStdString(text));
        }
    }
    return layers.join(' ');
}

inline bool warnsOf(const Network& network, std::string_view words)
{
    return std::ranges::any_of(network.warnings,
                               [&](const std::string& each) { return each.find(words) != each.npos; });
}

} // namespace shardscape::testing
