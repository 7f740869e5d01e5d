// Spends a quarter of a second in the planted function that its argument names, and little anywhere else.
#include <algorithm>
#include <ctime>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

static volatile size_t sink;
static std::vector<std::string> accounts(300, std::string(2000, 'x'));
static std::vector<unsigned> scores(20000);

__attribute__((noinline)) static void audit_accounts()
{
	for (auto account : accounts) // planted: audit_accounts
		sink = account.size();
}

__attribute__((noinline)) static void rank_scores()
{
	sink = std::inner_product(scores.begin(), scores.end(), scores.rbegin(), size_t{sink}); // planted: rank_scores
}

__attribute__((noinline)) static void read_noise()
{
	static char noise[1 << 16];
	std::ifstream("/dev/urandom").read(noise, sizeof(noise)); // planted: read_noise
	sink = 1;
}

int main(int, char **words)
{
	std::string name = words[1];
	while (clock() < CLOCKS_PER_SEC / 4)
		for (int i = 0; i < 20; i++)
			(name == "audit_accounts" ? audit_accounts : name == "rank_scores" ? rank_scores : read_noise)();
}
