package fetch

// Corpora lists what can be fetched.
func Corpora() []Corpus {
	return []Corpus{
		{
			Name: "wnut15", About: "W-NUT 2015, posts with ten types of entity",
			Repository: "aritter/twitter_nlp", Commit: "65f3d77134c40d920db8d431c5c6faef1c051c94",
			Licence: "GPL-3.0 (the repository's)", Credit: "Ritter et al. 2011, Baldwin et al. 2015",
			Files: []File{
				{
					Path: "data/annotated/wnut16/data/train", Parts: []string{"wnut15/train", "wnut15/dev"}, FirstPosts: 1795,
					Size: 354162, SHA256: "5ec9db29c87fbf424860688fff08a485f6112137b930bb4799288399db9e153d",
				},
				{
					Path: "data/annotated/wnut16/data/dev_2015", Whole: "wnut15/dev_2015",
					Size: 57296, SHA256: "f5fd5cf6b87ada2e47342926430d2c09f99c6d9253d02dc11b3d676f563a501c",
				},
				{
					Path: "data/annotated/wnut16/data/dev", Whole: "wnut15/test",
					Size: 137311, SHA256: "d555eff2d24f05b032a17d892dda766f8e4dc0436404c17f4c1c6841472928fd",
				},
			},
		},
		{
			Name: "wnut16", About: "the W-NUT 2016 test set; the task trains and develops on wnut15",
			Repository: "aritter/twitter_nlp", Commit: "65f3d77134c40d920db8d431c5c6faef1c051c94",
			Licence: "GPL-3.0 (the repository's)", Credit: "Strauss et al. 2016",
			Files: []File{
				{
					Path: "data/annotated/wnut16/data/test", Whole: "wnut16/test",
					Size: 568766, SHA256: "4d96d1908d4fdda27f3738bfb83d26e9b9e0996e22d8e0788de7c11c25af6896",
				},
			},
		},
		{
			Name: "wnut17", About: "W-NUT 2017, emerging entities of six types; its train holds wnut15's train, dev and test",
			Repository: "leondz/emerging_entities_17", Commit: "e52a2d2a71ac1a051ca2d532eef28653c5c02603",
			Licence: "CC BY 4.0", Credit: "Derczynski et al. 2017",
			Files: []File{
				{
					Path: "wnut17train.conll", Whole: "wnut17/wnut17train.conll",
					Size: 493781, SHA256: "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
				},
				{
					Path: "emerging.dev.conll", Whole: "wnut17/emerging.dev.conll",
					Size: 114749, SHA256: "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
				},
				{
					Path: "emerging.test.annotated", Whole: "wnut17/emerging.test.annotated",
					Size: 192425, SHA256: "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
				},
				{
					Path: "submissions/arcada", Whole: "wnut17/submissions/arcada",
					Size: 210294, SHA256: "d9289938419aa472c35ebb531ccced91c9031b6f01ff712bc0329531df8b0b33",
				},
				{
					Path: "submissions/drexel_cci", Whole: "wnut17/submissions/drexel_cci",
					Size: 204612, SHA256: "8aa39196d3dd3ba907243d4084ee52406fac195f292999579ac25faedf5394cc",
				},
				{
					Path: "submissions/spinningbytes.txt", Whole: "wnut17/submissions/spinningbytes.txt",
					Size: 210949, SHA256: "d369a10530893ee5ca6681793e7797100121876dbd9e65c65cad3b4710b102d0",
				},
				{
					Path: "submissions/uh_ritual", Whole: "wnut17/submissions/uh_ritual",
					Size: 209187, SHA256: "733d6fa0fd7b3929854100042e0338accceb35254677d27e1b1b17dd80b9893d",
				},
			},
		},
		{
			Name: "btc", About: "the Broad Twitter Corpus, with person, location and organisation",
			Repository: "GateNLP/broad_twitter_corpus", Commit: "0c45ef7b1924a6b8115bceab388781590b1b553a",
			Licence: "CC BY 4.0", Credit: "Derczynski et al. 2016",
			Files: []File{
				{
					Path: "a.conll", Whole: "btc/a.conll",
					Size: 121889, SHA256: "ac824cc13c88283fe3cca05343e46c79ec4cd5b174429f27bf8fe0ebdc1bbf33",
				},
				{
					Path: "b.conll", Whole: "btc/b.conll",
					Size: 235519, SHA256: "504a094a0398e03fd7b394510e313b8fc844407102252182d90aea23f53cc322",
				},
				{
					Path: "e.conll", Whole: "btc/e.conll",
					Size: 34631, SHA256: "77aca745cdc28ae0fafbcf36a93ccfd15357a8db97c21d91083592dd85e348c5",
				},
				{
					Path: "g.conll", Whole: "btc/g.conll",
					Size: 320339, SHA256: "d53a27645cabc4e63313d573498b48b0cc5ed780d280edfbdc4fedefe23479da",
				},
				{
					Path: "h.conll", Whole: "btc/h.conll", Parts: []string{"btc/h-dev.conll", "btc/h-test.conll"}, FirstPosts: 1000,
					Size: 235158, SHA256: "7f31215a79f3131526236203907c8d003b8e0f8ee6eef2a216ebb685340ebe39",
				},
			},
		},
		{
			Name: "ewt", About: "the UD English Web Treebank, for parts of speech",
			Repository: "UniversalDependencies/UD_English-EWT", Commit: "15d613d8447b3478787d4c278730a1e48a945efb",
			Licence: "CC BY-SA 4.0", Credit: "Silveira et al. 2014",
			Files: []File{
				{
					Path: "en_ewt-ud-train.conllu", Whole: "upos/en_ewt-ud-train.conllu.gz",
					Size: 14203025, SHA256: "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
				},
				{
					Path: "en_ewt-ud-dev.conllu", Whole: "upos/en_ewt-ud-dev.conllu.gz",
					Size: 1805545, SHA256: "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
				},
			},
		},
		{
			Name: "tweebank", About: "Tweebank v2, posts with parts of speech; not for commercial use",
			Repository: "Oneplus/Tweebank", Commit: "2bdd029fb16321c715c00480b7df58df22901e18",
			Licence: "CC BY-NC-SA 4.0", Credit: "Liu et al. 2018",
			Files: []File{
				{
					Path: "en-ud-tweet-train.conllu", Whole: "upos/en-ud-tweet-train.conllu.gz",
					Size: 1121473, SHA256: "ff92d8947dabd41850057dd3a05b32f48610b2e084be4991162b79ea1be8f46d",
				},
				{
					Path: "en-ud-tweet-dev.conllu", Whole: "upos/en-ud-tweet-dev.conllu.gz",
					Size: 520651, SHA256: "3950416f04a540f72b5252d3db354171860831c197c2c04b40c33325a476fa35",
				},
			},
		},
		{
			Name: "wikidata", About: "names of films, television shows and sports teams",
			Repository: "napsternxg/TwitterNER", Commit: "c278ce106fde960a535413f1ecc08911832a7285",
			Licence: "CC0 (results of Wikidata queries)", Credit: "Wikidata's contributors, and the TwitterNER project",
			Files: []File{
				{
					Path: "data/wikidata/downloaded/movies.txt.results.txt", Whole: "words/wikidata-movies.txt.gz",
					Size: 1870561, SHA256: "730ec220ce20d3dc5189940c37c0548e31d4738814de57b5859df92e2cf01724",
				},
				{
					Path: "data/wikidata/downloaded/tvshows.txt.results.txt", Whole: "words/wikidata-tvshows.txt.gz",
					Size: 140924, SHA256: "37dc90eb574b32c193d167b3eec46ad3a00351e8e6bb2878d60addc5e2db04eb",
				},
				{
					Path: "data/wikidata/downloaded/sportsteams.txt.results.txt", Whole: "words/wikidata-sportsteams.txt.gz",
					Size: 48555, SHA256: "7f8d78fc63b2113937a97fec33bfc508652c65327686bee2d9127290c4d47a23",
				},
			},
		},
	}
}
