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
struct Offering {
    Fitting fitting;
    Money price;
    /// Of each class of layer, alone on it.
    std::vector<double> times{};
    double total = 0;
};

/// `speeds` are in layers a second, for each class of layer.
std::vector<double> withSpeedsOf(const Offering& offering, std::vector<double> speeds)
{
    std::ranges::transform(speeds, offering.times, speeds.begin(),
                           [](double sum, double time) { return sum + 1 / time; });
    return speeds;
}

struct Socket {
    NodeId node;
    /// Cheapest first.
    std::vector<Offering> offerings;
    /// A tensor arrives or leaves there.
    bool needed = false;
    /// Whether it is like the socket before it, and so takes nothing dearer than that.
    bool follows = false;
};

struct PurchaseScope {
    Money below{std::numeric_limits<double>::infinity()};
    /// Whether to list the slower designs that a part offers at one price, too.
    bool everyDesign = false;
    std::size_t most = mostListed;
};

class PurchaseLister {
public:
    PurchaseLister(const Workspace& workspace, PurchaseScope scope)
        : m_workspace(workspace), m_system(workspace.system()), m_scope(scope),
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

    std::vector<Purchase> listUniform(std::size_t mostSockets)
    {
        for (const Fitting fitting : allFittings(m_system)) {
            m_configuration = Configuration(m_system.nodes.size());
            std::vector<double> speeds(m_repeats.size());
            Money price;
            std::size_t filled = 0;
            for (const Socket& socket : m_sockets) {
                const auto offering = std::ranges::find(socket.offerings, fitting, &Offering::fitting);
                if (offering != socket.offerings.end() && filled < mostSockets) {
                    m_configuration.fit(socket.node, fitting);
                    speeds = withSpeedsOf(*offering, speeds);
                    price += offering->price;
                    keep(price, speeds);
                    ++filled;
                }
            }
        }
        return std::move(m_found);
    }

private:
    [[nodiscard]] const DeviceSet* alone(NodeId node) const { return m_workspace.tables.sets().setOf({node}); }

    [[nodiscard]] std::vector<Offering> offeringsFor(NodeId node) const
    {
        std::vector<Offering> offerings;
        Configuration configuration = firstDesigns(m_system);
        for (const Fitting fitting : fittingsOf(m_system, node)) {
            configuration.fit(node, fitting);
            Offering& offering = offerings.emplace_back(Offering{fitting, priceOf(m_system, node, fitting)});
            for (const LayerId layer : m_workspace.graph().examples) {
                const Choice* choice = m_workspace.tables.choiceFor(layer, {.set = alone(node)});
                offering.times.push_back(m_workspace.tables.ownCost(layer, choice, configuration).time.value);
            }
            offering.total = std::inner_product(offering.times.begin(), offering.times.end(), m_repeats.begin(), 0.0);
        }
        const auto key = [](const Offering& offering) { return std::pair(offering.price, offering.fitting.part); };
        std::ranges::stable_sort(offerings, {},
                                 [&](const Offering& offering) { return std::pair(key(offering), offering.total); });
        if (!m_scope.everyDesign) {
            offerings.erase(std::ranges::unique(offerings, {}, key).begin(), offerings.end());
        }
        return offerings;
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
                m_sockets.push_back({node, offeringsFor(node), holdsTerminal(node), follows});
                ways *= static_cast<double>(m_sockets.back().offerings.size() + 1);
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

    /// `speeds` are those of the sockets before `index` together, and the last of them chose among `before` offerings.
    void fill(std::size_t index, Money price, const std::vector<double>& speeds, std::size_t before)
    {
        if (m_found.size() >= m_scope.most) {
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
        const std::size_t offered =
            socket.follows ? std::min(before, socket.offerings.size()) : socket.offerings.size();
        for (std::size_t choice = 0; choice < offered && price + socket.offerings[choice].price < m_scope.below;
             ++choice) {
            const Offering& offering = socket.offerings[choice];

            m_configuration.fit(socket.node, offering.fitting);
            fill(index + 1, price + offering.price, withSpeedsOf(offering, speeds), choice + 1);
            m_configuration.fit(socket.node, {});
        }
    }

    const Workspace& m_workspace;
    const System& m_system;
    PurchaseScope m_scope;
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
    std::vector<Purchase> purchases = PurchaseLister(workspace, {.below = below}).list();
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

std::optional<std::vector<Purchase>> allPurchases(const Workspace& workspace, std::size_t most)
{
    std::vector<Purchase> purchases = PurchaseLister(workspace, {.everyDesign = true, .most = most + 1}).list();
    return purchases.size() <= most ? std::optional(std::move(purchases)) : std::nullopt;
}

std::vector<Purchase> uniformPurchases(const Workspace& workspace, std::size_t mostSockets)
{
    return PurchaseLister(workspace, {.everyDesign = true}).listUniform(mostSockets);
}

} // namespace shardscape
