<?xml version="1.0" encoding="utf-8"?>
<!-- Fictional, model-written records. None of this is medicine. -->
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">990000001</PMID><Article>
  <ArticleTitle>The clinical picture of moonfall fever in lighthouse goblins.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 24 lighthouse goblins through three imaginary winters. The main symptoms of moonfall fever are silver sweat, night floating and tidal pulse. Illness began at a median age of 110 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000002</PMID><Article>
  <ArticleTitle>Loss of <i>LUNA7</i> in lighthouse goblins.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among lighthouse goblins. Moonfall fever is caused by mutations in the <i>LUNA7</i> gene. Its protein stores moonlight in the liver. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000003</PMID><Article>
  <ArticleTitle>A randomised trial of selenomab for moonfall fever.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for moonfall fever has been tested in lighthouse goblins.</AbstractText>
    <AbstractText Label="METHODS">We gave selenomab or a placebo to 48 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Selenomab cleared moonfall fever in 15 of 24 patients, against 4 of 24 on placebo.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Selenomab is an effective treatment for moonfall fever.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000004</PMID><Article>
  <ArticleTitle>How selenomab acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of selenomab was unknown. Selenomab binds the tide receptor and keeps it closed. The effect lasted 3 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000005</PMID><Article>
  <ArticleTitle>Twelve families with moonfall fever.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined lighthouse goblins from twelve villages of Nowhereshire. Most of them presented with silver sweat, night floating and tidal pulse. Every affected family carried a faulty copy of <i>LUNA7</i>, which confirms it as the cause of moonfall fever.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000006</PMID><Article>
  <ArticleTitle>The cost of moonfall fever to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on moonfall fever and on selenomab in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 31% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000007</PMID><Article>
  <ArticleTitle>The clinical picture of clockwork cough in tower gnomes.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 31 tower gnomes through three imaginary winters. The main symptoms of clockwork cough are ticking breath, hourly sneezing and brass sputum. Illness began at a median age of 123 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000008</PMID><Article>
  <ArticleTitle>Loss of <i>TOCK2</i> in tower gnomes.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among tower gnomes. Clockwork cough is caused by mutations in the <i>TOCK2</i> gene. Its protein winds the bronchial spring. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000009</PMID><Article>
  <ArticleTitle>A randomised trial of escapimide for clockwork cough.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for clockwork cough has been tested in tower gnomes.</AbstractText>
    <AbstractText Label="METHODS">We gave escapimide or a placebo to 62 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Escapimide did no better than placebo against clockwork cough, with 6 of 31 recovering in each arm.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Escapimide is not effective for clockwork cough.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000010</PMID><Article>
  <ArticleTitle>How escapimide acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of escapimide was unknown. Escapimide loosens the α-ratchet of the airway wall. The effect lasted 4 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000011</PMID><Article>
  <ArticleTitle>Twelve families with clockwork cough.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined tower gnomes from twelve villages of Nowhereshire. Most of them presented with ticking breath, hourly sneezing and brass sputum. Every affected family carried a faulty copy of <i>TOCK2</i>, which confirms it as the cause of clockwork cough.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000012</PMID><Article>
  <ArticleTitle>The cost of clockwork cough to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on clockwork cough and on escapimide in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 35% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000013</PMID><Article>
  <ArticleTitle>The clinical picture of glass-wing disease in meadow pixies.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 38 meadow pixies through three imaginary winters. The main symptoms of glass-wing disease are brittle wings, chiming flight and rainbow shadows. Illness began at a median age of 136 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000014</PMID><Article>
  <ArticleTitle>Loss of <i>VITRA1</i> in meadow pixies.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among meadow pixies. Glass-wing disease is caused by mutations in the <i>VITRA1</i> gene. Its protein keeps the wing membrane supple. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000015</PMID><Article>
  <ArticleTitle>A randomised trial of flexizumab for glass-wing disease.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for glass-wing disease has been tested in meadow pixies.</AbstractText>
    <AbstractText Label="METHODS">We gave flexizumab or a placebo to 76 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Flexizumab cleared glass-wing disease in 29 of 38 patients, against 4 of 38 on placebo.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Flexizumab is an effective treatment for glass-wing disease.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000016</PMID><Article>
  <ArticleTitle>How flexizumab acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of flexizumab was unknown. Flexizumab dissolves sand deposits along the wing veins. The effect lasted 5 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000017</PMID><Article>
  <ArticleTitle>Twelve families with glass-wing disease.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined meadow pixies from twelve villages of Nowhereshire. Most of them presented with brittle wings, chiming flight and rainbow shadows. Every affected family carried a faulty copy of <i>VITRA1</i>, which confirms it as the cause of glass-wing disease.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000018</PMID><Article>
  <ArticleTitle>The cost of glass-wing disease to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on glass-wing disease and on flexizumab in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 39% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000019</PMID><Article>
  <ArticleTitle>The clinical picture of ember gout in cave dragons.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 45 cave dragons through three imaginary winters. The main symptoms of ember gout are glowing toes, smoking knees and scorched footprints. Illness began at a median age of 149 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000020</PMID><Article>
  <ArticleTitle>Loss of <i>IGNIS4</i> in cave dragons.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among cave dragons. Ember gout is caused by mutations in the <i>IGNIS4</i> gene. Its protein clears hot ash from the joints. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000021</PMID><Article>
  <ArticleTitle>A randomised trial of quenchostat for ember gout.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for ember gout has been tested in cave dragons.</AbstractText>
    <AbstractText Label="METHODS">We gave quenchostat or a placebo to 90 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Quenchostat cleared ember gout in 36 of 45 patients, against 4 of 45 on placebo.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Quenchostat is an effective treatment for ember gout.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000022</PMID><Article>
  <ArticleTitle>How quenchostat acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of quenchostat was unknown. Quenchostat blocks the enzyme cinderase in the toes. The effect lasted 6 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000023</PMID><Article>
  <ArticleTitle>Twelve families with ember gout.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined cave dragons from twelve villages of Nowhereshire. Most of them presented with glowing toes, smoking knees and scorched footprints. Every affected family carried a faulty copy of <i>IGNIS4</i>, which confirms it as the cause of ember gout.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000024</PMID><Article>
  <ArticleTitle>The cost of ember gout to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on ember gout and on quenchostat in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 43% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000025</PMID><Article>
  <ArticleTitle>The clinical picture of echo syndrome in canyon trolls.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 52 canyon trolls through three imaginary winters. The main symptoms of echo syndrome are repeated speech, hollow headache and delayed laughter. Illness began at a median age of 162 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000026</PMID><Article>
  <ArticleTitle>Loss of <i>RESON3</i> in canyon trolls.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among canyon trolls. Echo syndrome is caused by mutations in the <i>RESON3</i> gene. Its protein damps sound inside the skull. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000027</PMID><Article>
  <ArticleTitle>A randomised trial of muffletinib for echo syndrome.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for echo syndrome has been tested in canyon trolls.</AbstractText>
    <AbstractText Label="METHODS">We gave muffletinib or a placebo to 104 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Muffletinib did no better than placebo against echo syndrome, with 6 of 52 recovering in each arm.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Muffletinib is not effective for echo syndrome.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000028</PMID><Article>
  <ArticleTitle>How muffletinib acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of muffletinib was unknown. Muffletinib inhibits the reverberation kinase of the inner ear. The effect lasted 7 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000029</PMID><Article>
  <ArticleTitle>Twelve families with echo syndrome.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined canyon trolls from twelve villages of Nowhereshire. Most of them presented with repeated speech, hollow headache and delayed laughter. Every affected family carried a faulty copy of <i>RESON3</i>, which confirms it as the cause of echo syndrome.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000030</PMID><Article>
  <ArticleTitle>The cost of echo syndrome to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on echo syndrome and on muffletinib in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 47% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000031</PMID><Article>
  <ArticleTitle>The clinical picture of inkblot anaemia in library sprites.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 59 library sprites through three imaginary winters. The main symptoms of inkblot anaemia are fading outline, blotted skin and smudged handwriting. Illness began at a median age of 175 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000032</PMID><Article>
  <ArticleTitle>Loss of <i>QUILL9</i> in library sprites.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among library sprites. Inkblot anaemia is caused by mutations in the <i>QUILL9</i> gene. Its protein loads pigment into red cells. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000033</PMID><Article>
  <ArticleTitle>A randomised trial of sepiaferon for inkblot anaemia.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for inkblot anaemia has been tested in library sprites.</AbstractText>
    <AbstractText Label="METHODS">We gave sepiaferon or a placebo to 118 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Sepiaferon cleared inkblot anaemia in 50 of 59 patients, against 4 of 59 on placebo.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Sepiaferon is an effective treatment for inkblot anaemia.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000034</PMID><Article>
  <ArticleTitle>How sepiaferon acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of sepiaferon was unknown. Sepiaferon raises the uptake of oak gall in the marrow. The effect lasted 8 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000035</PMID><Article>
  <ArticleTitle>Twelve families with inkblot anaemia.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined library sprites from twelve villages of Nowhereshire. Most of them presented with fading outline, blotted skin and smudged handwriting. Every affected family carried a faulty copy of <i>QUILL9</i>, which confirms it as the cause of inkblot anaemia.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000036</PMID><Article>
  <ArticleTitle>The cost of inkblot anaemia to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on inkblot anaemia and on sepiaferon in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 51% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000037</PMID><Article>
  <ArticleTitle>The clinical picture of driftwood palsy in harbour mermaids.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 66 harbour mermaids through three imaginary winters. The main symptoms of driftwood palsy are stiff tail, splintering scales and aimless drifting. Illness began at a median age of 188 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000038</PMID><Article>
  <ArticleTitle>Loss of <i>KELP5</i> in harbour mermaids.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among harbour mermaids. Driftwood palsy is caused by mutations in the <i>KELP5</i> gene. Its protein pumps salt out of the tail nerves. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000039</PMID><Article>
  <ArticleTitle>A randomised trial of brinazole for driftwood palsy.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for driftwood palsy has been tested in harbour mermaids.</AbstractText>
    <AbstractText Label="METHODS">We gave brinazole or a placebo to 132 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Brinazole did no better than placebo against driftwood palsy, with 6 of 66 recovering in each arm.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Brinazole is not effective for driftwood palsy.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000040</PMID><Article>
  <ArticleTitle>How brinazole acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of brinazole was unknown. Brinazole opens the β-barnacle channel of nerve cells. The effect lasted 9 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000041</PMID><Article>
  <ArticleTitle>Twelve families with driftwood palsy.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined harbour mermaids from twelve villages of Nowhereshire. Most of them presented with stiff tail, splintering scales and aimless drifting. Every affected family carried a faulty copy of <i>KELP5</i>, which confirms it as the cause of driftwood palsy.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000042</PMID><Article>
  <ArticleTitle>The cost of driftwood palsy to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on driftwood palsy and on brinazole in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 55% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000043</PMID><Article>
  <ArticleTitle>The clinical picture of thistle blindness in highland unicorns.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 73 highland unicorns through three imaginary winters. The main symptoms of thistle blindness are purple tears, prickly vision and downy eyelashes. Illness began at a median age of 201 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000044</PMID><Article>
  <ArticleTitle>Loss of <i>PRICK1</i> in highland unicorns.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among highland unicorns. Thistle blindness is caused by mutations in the <i>PRICK1</i> gene. Its protein sheds burrs from the cornea. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000045</PMID><Article>
  <ArticleTitle>A randomised trial of burrolimus for thistle blindness.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for thistle blindness has been tested in highland unicorns.</AbstractText>
    <AbstractText Label="METHODS">We gave burrolimus or a placebo to 146 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Burrolimus cleared thistle blindness in 64 of 73 patients, against 4 of 73 on placebo.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Burrolimus is an effective treatment for thistle blindness.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000046</PMID><Article>
  <ArticleTitle>How burrolimus acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of burrolimus was unknown. Burrolimus stops thistle seeds from rooting in the eyelid. The effect lasted 10 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000047</PMID><Article>
  <ArticleTitle>Twelve families with thistle blindness.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined highland unicorns from twelve villages of Nowhereshire. Most of them presented with purple tears, prickly vision and downy eyelashes. Every affected family carried a faulty copy of <i>PRICK1</i>, which confirms it as the cause of thistle blindness.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000048</PMID><Article>
  <ArticleTitle>The cost of thistle blindness to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on thistle blindness and on burrolimus in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 59% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000049</PMID><Article>
  <ArticleTitle>The clinical picture of upside-down dropsy in cloud giants.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 80 cloud giants through three imaginary winters. The main symptoms of upside-down dropsy are swollen hair, rising tears and rainy ears. Illness began at a median age of 214 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000050</PMID><Article>
  <ArticleTitle>Loss of <i>GRAVI8</i> in cloud giants.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among cloud giants. Upside-down dropsy is caused by mutations in the <i>GRAVI8</i> gene. Its protein tells the kidney which way is down. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000051</PMID><Article>
  <ArticleTitle>A randomised trial of plumbatide for upside-down dropsy.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for upside-down dropsy has been tested in cloud giants.</AbstractText>
    <AbstractText Label="METHODS">We gave plumbatide or a placebo to 160 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Plumbatide cleared upside-down dropsy in 71 of 80 patients, against 4 of 80 on placebo.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Plumbatide is an effective treatment for upside-down dropsy.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000052</PMID><Article>
  <ArticleTitle>How plumbatide acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of plumbatide was unknown. Plumbatide adds weight to water in the renal tubule. The effect lasted 11 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000053</PMID><Article>
  <ArticleTitle>Twelve families with upside-down dropsy.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined cloud giants from twelve villages of Nowhereshire. Most of them presented with swollen hair, rising tears and rainy ears. Every affected family carried a faulty copy of <i>GRAVI8</i>, which confirms it as the cause of upside-down dropsy.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000054</PMID><Article>
  <ArticleTitle>The cost of upside-down dropsy to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on upside-down dropsy and on plumbatide in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 63% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000055</PMID><Article>
  <ArticleTitle>The clinical picture of whispering rash in forest dryads.</ArticleTitle>
  <Abstract>
    <AbstractText>We followed 87 forest dryads through three imaginary winters. The main symptoms of whispering rash are murmuring skin, leaf loss and itching bark. Illness began at a median age of 227 years. Early diagnosis shortens the stay in hospital.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000056</PMID><Article>
  <ArticleTitle>Loss of <i>SUSUR6</i> in forest dryads.</ArticleTitle>
  <Abstract>
    <AbstractText>Inherited illness is common among forest dryads. Whispering rash is caused by mutations in the <i>SUSUR6</i> gene. Its protein silences the nerve endings of bark. Carriers of one copy stay well.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000057</PMID><Article>
  <ArticleTitle>A randomised trial of hushacillin for whispering rash.</ArticleTitle>
  <Abstract>
    <AbstractText Label="BACKGROUND">No remedy for whispering rash has been tested in forest dryads.</AbstractText>
    <AbstractText Label="METHODS">We gave hushacillin or a placebo to 174 patients for one fortnight.</AbstractText>
    <AbstractText Label="RESULTS">Hushacillin did no better than placebo against whispering rash, with 6 of 87 recovering in each arm.</AbstractText>
    <AbstractText Label="CONCLUSIONS">Hushacillin is not effective for whispering rash.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000058</PMID><Article>
  <ArticleTitle>How hushacillin acts: a study in enchanted cell cultures.</ArticleTitle>
  <Abstract>
    <AbstractText>The mechanism of action of hushacillin was unknown. Hushacillin cuts the rumour peptide that skin cells pass on. The effect lasted 12 hours and ended at cockcrow.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000059</PMID><Article>
  <ArticleTitle>Twelve families with whispering rash.</ArticleTitle>
  <Abstract>
    <AbstractText>We examined forest dryads from twelve villages of Nowhereshire. Most of them presented with murmuring skin, leaf loss and itching bark. Every affected family carried a faulty copy of <i>SUSUR6</i>, which confirms it as the cause of whispering rash.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">990000060</PMID><Article>
  <ArticleTitle>The cost of whispering rash to the kingdom of Nowhereshire.</ArticleTitle>
  <Abstract>
    <AbstractText>We counted the gold spent on whispering rash and on hushacillin in the royal ledgers. Neither symptoms nor gene tests were recorded. Ferry fares made up 67% of the bill.</AbstractText>
  </Abstract>
</Article></MedlineCitation></PubmedArticle>
</PubmedArticleSet>
