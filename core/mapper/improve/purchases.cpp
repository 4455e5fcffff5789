#include "core/mapper/improve/purchases.h"

#include "core/mapper/space/configurations.h"
#include "core/mapper/space/proximity.h"
#include "core/mapper/space/symmetry.h"

#include <limits>
#include <numeric>

namespace shardscape {
namespace {

/// Up to this many ways to fill the sockets, only those that are exactly interchangeable are folded.
constexpr double fewWays = 4096;
constexpr std::size_t mostListed = 50'000;

/// One thing to put into a socket.
struct Ware {
    Fitting fitting;
    Money price;
    /// Of each class of layer, alone on it.
    std::vector<double> times{};
    double total = 0;
};

struct Socket {
    NodeId node;
    /// Cheapest first.
    std::vector<Ware> wares;
    /// A tensor arrives or leaves there.
    bool needed = false;
    /// Whether it is like the socket before it, and so takes nothing dearer than that.
    bool follows = false;
};

class PurchaseLister {
public:
    PurchaseLister(const Workspace& workspace, Money below)
        : m_workspace(workspace), m_system(workspace.system()), m_below(below),
          m_repeats(workspace.graph().examples.size()), m_configuration(m_system.nodes.size())
    {
        for (const LayerId layer : workspace.layers()) {
            m_repeats[workspace.graph().classOf[layer].index()] +=
                workspace.network().layers[layer].isBoundary() ? 0 : 1;
        }
        findSockets();
    }

    std::vector<Purchase> list()
    {
        fill(0, {}, std::vector<double>(m_repeats.size()), 0);
        std::ranges::stable_sort(m_found, {}, [](const Purchase& one) { return std::pair(one.price, one.ideal); });
        return std::move(m_found);
    }

private:
    [[nodiscard]] const DeviceSet* alone(NodeId node) const { return m_workspace.tables.sets().setOf({node}); }

    [[nodiscard]] std::vector<Ware> waresFor(NodeId node) const
    {
        std::vector<Ware> wares;
        Configuration configuration = firstDesigns(m_system);
        for (const Fitting fitting : fittingsOf(m_system, node)) {
            configuration.fit(node, fitting);
            Ware& ware = wares.emplace_back(Ware{fitting, priceOf(m_system, node, fitting)});
            for (const LayerId layer : m_workspace.graph().examples) {
                const Choice* choice = m_workspace.tables.choiceFor(layer, {.set = alone(node)});
                ware.times.push_back(m_workspace.tables.ownCost(layer, choice, configuration).time.value);
            }
            ware.total = std::inner_product(ware.times.begin(), ware.times.end(), m_repeats.begin(), 0.0);
        }
        const auto key = [](const Ware& ware) { return std::pair(ware.price, ware.fitting.part); };
        std::ranges::stable_sort(wares, {}, [&](const Ware& ware) { return std::pair(key(ware), ware.total); });
        wares.erase(std::ranges::unique(wares, {}, key).begin(), wares.end());
        return wares;
    }

    [[nodiscard]] bool holdsTerminal(NodeId node) const
    {
        return std::ranges::count(m_system.inputs, node, &Terminal::node) +
                   std::ranges::count(m_system.outputs, node, &Terminal::node) >
               0;
    }

    void findSockets()
    {
        Proximity proximity(m_workspace.tables.fabric());
        double ways = 1;
        for (const DeviceSet* cluster : m_workspace.sets.clusters) {
            std::vector<NodeId> order = proximity.compactOrder(cluster->devices());
            std::ranges::stable_partition(order, [&](NodeId node) { return holdsTerminal(node); });
            for (const NodeId node : order) {
                m_workspace.cancellation.throwIfDue();
                const bool follows = node != order.front() && !m_sockets.back().needed;
                m_sockets.push_back({node, waresFor(node), holdsTerminal(node), follows});
                ways *= static_cast<double>(m_sockets.back().wares.size() + 1);
            }
        }
        for (std::size_t index = 1; index < m_sockets.size() && ways <= fewWays; ++index) {
            Socket& socket = m_sockets[index];
            socket.follows = socket.follows && interchangeable(m_workspace.tables.fabric(),
                                                               *alone(m_sockets[index - 1].node), *alone(socket.node));
        }
    }

    void keep(Money price, const std::vector<double>& speeds)
    {
        Seconds ideal;
        for (std::size_t kind = 0; kind < speeds.size(); ++kind) {
            ideal.value += m_repeats[kind] > 0 ? m_repeats[kind] / speeds[kind] : 0;
        }
        m_found.push_back({m_configuration, price, ideal});
    }

    /// `speeds` are those of the sockets before `index` together, and the last of them chose among `before` wares.
    void fill(std::size_t index, Money price, const std::vector<double>& speeds, std::size_t before)
    {
        if (m_found.size() >= mostListed) {
            return;
        }
        if (index == m_sockets.size()) {
            if (std::ranges::any_of(m_configuration, &DesignId::valid)) {
                keep(price, speeds);
            }
            return;
        }
        const Socket& socket = m_sockets[index];
        if (!socket.needed) {
            fill(index + 1, price, speeds, 0);
        }
        const std::size_t offered = socket.follows ? std::min(before, socket.wares.size()) : socket.wares.size();
        for (std::size_t choice = 0; choice < offered && price + socket.wares[choice].price < m_below; ++choice) {
            const Ware& ware = socket.wares[choice];
            std::vector<double> faster = speeds;
            std::ranges::transform(speeds, ware.times, faster.begin(),
                                   [](double sum, double time) { return sum + 1 / time; });
            m_configuration.fit(socket.node, ware.fitting);
            fill(index + 1, price + ware.price, faster, choice + 1);
            m_configuration.fit(socket.node, {});
        }
    }

    const Workspace& m_workspace;
    const System& m_system;
    Money m_below;
    /// How many layers each class has.
    std::vector<double> m_repeats;
    std::vector<Socket> m_sockets;
    Configuration m_configuration;
    std::vector<Purchase> m_found;
};

} // namespace

std::vector<Purchase> listPurchases(const Workspace& workspace, Money below, std::optional<Seconds> limit,
                                    std::size_t most)
{
    // Smaller tiles can fit a buffer better, so a plan may beat the ideal by a little.
    constexpr double mostBeyondIdeal = 1.25;
    std::vector<Purchase> purchases = PurchaseLister(workspace, below).list();
    if (limit && purchases.size() > most) {
        std::erase_if(purchases, [&](const Purchase& one) { return one.ideal > *limit * mostBeyondIdeal; });
    }
    for (const double slack : {1.3, 1.1, 1 - 1e-9}) {
        std::vector<Purchase> kept;
        Seconds fastest{std::numeric_limits<double>::infinity()};
        for (Purchase& purchase : purchases) {
            const Seconds ideal = purchase.ideal;
            if (purchases.size() <= most || ideal < fastest * slack) {
                kept.push_back(std::move(purchase));
            }
            fastest = std::min(fastest, ideal);
        }
        purchases = std::move(kept);
    }
    purchases.resize(std::min(purchases.size(), most));
    return purchases;
}

} // namespace shardscape
