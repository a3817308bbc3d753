<?xml version="1.0" encoding="UTF-8"?>
<!--
  Sample data in the format of a Confluence Data Center site export.
  Larkspur Cycles, its people and everything in these pages are fictional.

  When editing: ids must be unique within a class, and a "]]" inside a page body
  is written "]] " with a space, as Confluence does (see the code macros).
-->
<hibernate-generic datetime="2026-11-30 02:00:00">

<!-- ===== Users ===== -->

<object class="InternalUser" package="com.atlassian.crowd.model.user">
  <id name="id">101</id>
  <property name="name"><![CDATA[maya]]></property>
  <property name="lowerName"><![CDATA[maya]]></property>
  <property name="displayName"><![CDATA[Maya Okafor]]></property>
  <property name="emailAddress"><![CDATA[maya@larkspur.example]]></property>
  <property name="active">true</property>
</object>

<object class="ConfluenceUserImpl" package="com.atlassian.confluence.user">
  <id name="key">023b754982c397020081efba725f35a3</id>
  <property name="name"><![CDATA[maya]]></property>
  <property name="lowerName"><![CDATA[maya]]></property>
</object>

<object class="InternalUser" package="com.atlassian.crowd.model.user">
  <id name="id">102</id>
  <property name="name"><![CDATA[priya]]></property>
  <property name="lowerName"><![CDATA[priya]]></property>
  <property name="displayName"><![CDATA[Priya Raman]]></property>
  <property name="emailAddress"><![CDATA[priya@larkspur.example]]></property>
  <property name="active">true</property>
</object>

<object class="ConfluenceUserImpl" package="com.atlassian.confluence.user">
  <id name="key">7811b1d912a76bcd87b70cc01281c101</id>
  <property name="name"><![CDATA[priya]]></property>
  <property name="lowerName"><![CDATA[priya]]></property>
</object>

<object class="InternalUser" package="com.atlassian.crowd.model.user">
  <id name="id">103</id>
  <property name="name"><![CDATA[tom]]></property>
  <property name="lowerName"><![CDATA[tom]]></property>
  <property name="displayName"><![CDATA[Tom Berglund]]></property>
  <property name="emailAddress"><![CDATA[tom@larkspur.example]]></property>
  <property name="active">true</property>
</object>

<object class="ConfluenceUserImpl" package="com.atlassian.confluence.user">
  <id name="key">ea35a152ffb59eeab689da048570646d</id>
  <property name="name"><![CDATA[tom]]></property>
  <property name="lowerName"><![CDATA[tom]]></property>
</object>

<object class="InternalUser" package="com.atlassian.crowd.model.user">
  <id name="id">104</id>
  <property name="name"><![CDATA[jonas]]></property>
  <property name="lowerName"><![CDATA[jonas]]></property>
  <property name="displayName"><![CDATA[Jonas Weber]]></property>
  <property name="emailAddress"><![CDATA[jonas@larkspur.example]]></property>
  <property name="active">true</property>
</object>

<object class="ConfluenceUserImpl" package="com.atlassian.confluence.user">
  <id name="key">c0008cf2af099e468d2657e4cb47551d</id>
  <property name="name"><![CDATA[jonas]]></property>
  <property name="lowerName"><![CDATA[jonas]]></property>
</object>

<object class="InternalUser" package="com.atlassian.crowd.model.user">
  <id name="id">105</id>
  <property name="name"><![CDATA[sam]]></property>
  <property name="lowerName"><![CDATA[sam]]></property>
  <property name="displayName"><![CDATA[Sam Ito]]></property>
  <property name="emailAddress"><![CDATA[sam@partner.example]]></property>
  <property name="active">true</property>
</object>

<object class="ConfluenceUserImpl" package="com.atlassian.confluence.user">
  <id name="key">23d7c0e06c6d92ba0437a4a35d6a5902</id>
  <property name="name"><![CDATA[sam]]></property>
  <property name="lowerName"><![CDATA[sam]]></property>
</object>

<!-- ===== Groups ===== -->

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">201</id>
  <property name="name"><![CDATA[confluence-users]]></property>
  <property name="lowerName"><![CDATA[confluence-users]]></property>
  <property name="active">true</property>
</object>

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">202</id>
  <property name="name"><![CDATA[engineering]]></property>
  <property name="lowerName"><![CDATA[engineering]]></property>
  <property name="active">true</property>
</object>

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">203</id>
  <property name="name"><![CDATA[platform-team]]></property>
  <property name="lowerName"><![CDATA[platform-team]]></property>
  <property name="active">true</property>
</object>

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">204</id>
  <property name="name"><![CDATA[people-team]]></property>
  <property name="lowerName"><![CDATA[people-team]]></property>
  <property name="active">true</property>
</object>

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">205</id>
  <property name="name"><![CDATA[leadership]]></property>
  <property name="lowerName"><![CDATA[leadership]]></property>
  <property name="active">true</property>
</object>

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">206</id>
  <property name="name"><![CDATA[finance]]></property>
  <property name="lowerName"><![CDATA[finance]]></property>
  <property name="active">true</property>
</object>

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">207</id>
  <property name="name"><![CDATA[it-team]]></property>
  <property name="lowerName"><![CDATA[it-team]]></property>
  <property name="active">true</property>
</object>

<object class="InternalGroup" package="com.atlassian.crowd.model.group">
  <id name="id">208</id>
  <property name="name"><![CDATA[contractors]]></property>
  <property name="lowerName"><![CDATA[contractors]]></property>
  <property name="active">true</property>
</object>

<!-- ===== Memberships ===== -->

<!-- maya is in confluence-users -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">301</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">201</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">101</id></property>
</object>

<!-- maya is in platform-team -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">302</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">203</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">101</id></property>
</object>

<!-- priya is in confluence-users -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">303</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">201</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">102</id></property>
</object>

<!-- priya is in people-team -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">304</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">204</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">102</id></property>
</object>

<!-- priya is in leadership -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">305</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">205</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">102</id></property>
</object>

<!-- tom is in confluence-users -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">306</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">201</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">103</id></property>
</object>

<!-- tom is in finance -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">307</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">206</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">103</id></property>
</object>

<!-- jonas is in confluence-users -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">308</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">201</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">104</id></property>
</object>

<!-- jonas is in it-team -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">309</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">207</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">104</id></property>
</object>

<!-- sam is in contractors -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">310</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">208</id></property>
  <property name="userMember" class="InternalUser" package="com.atlassian.crowd.model.user"><id name="id">105</id></property>
</object>

<!-- The group platform-team is nested in engineering -->
<object class="HibernateMembership" package="com.atlassian.crowd.embedded.hibernate2">
  <id name="id">311</id>
  <property name="parentGroup" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">202</id></property>
  <property name="groupMember" class="InternalGroup" package="com.atlassian.crowd.model.group"><id name="id">203</id></property>
</object>

<!-- ===== Space HR ===== -->

<object class="Space" package="com.atlassian.confluence.spaces">
  <id name="id">1</id>
  <property name="name"><![CDATA[People]]></property>
  <property name="key"><![CDATA[HR]]></property>
  <property name="lowerKey"><![CDATA[hr]]></property>
  <property name="homePage" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="spaceType">global</property>
  <property name="spaceStatus" enum-class="SpaceStatus" package="com.atlassian.confluence.spaces">CURRENT</property>
</object>

<object class="SpacePermission" package="com.atlassian.confluence.security">
  <id name="id">401</id>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="type"><![CDATA[VIEWSPACE]]></property>
  <property name="group"><![CDATA[confluence-users]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1000</id>
  <property name="title"><![CDATA[People]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="version">6</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-01-06 15:20:00.000</property>
  <property name="lastModificationDate">2026-09-14 15:20:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11000</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>This space holds the policies that apply to everyone employed by Larkspur Cycles. There are about 140 of us: 95 in Rotterdam and 45 in Leeds. Where the two countries differ, the page says so. If a page and your contract disagree, your contract wins.</p>
<h2>Where to look</h2>
<ul>
<li>Being away: <ac:link><ri:page ri:content-title="Time off" /></ac:link>, <ac:link><ri:page ri:content-title="Sick leave" /></ac:link> and <ac:link><ri:page ri:content-title="Parental leave" /></ac:link></li>
<li>Day to day: <ac:link><ri:page ri:content-title="Remote work" /></ac:link> and <ac:link><ri:page ri:content-title="Expenses and travel" /></ac:link></li>
<li>Pay: <ac:link><ri:page ri:content-title="How pay reviews work" /></ac:link></li>
<li>Just joined: <ac:link><ri:page ri:content-title="Onboarding" /></ac:link></li>
</ul>
<h2>Payday and payslips</h2>
<p>Salaries are paid on the 25th of each month, or on the last working day before it. December salaries are paid on the 18th. Payslips are in the People portal at <a href="https://people.larkspur.example">people.larkspur.example</a>. Change your bank details there by the 10th for them to apply that month.</p>
<h2>Talk to us</h2>
<p>Priya Raman leads the People team. Ask general questions in #ask-people, and email people@larkspur.example about anything personal. We reply within two working days. You can also drop in on Tuesdays from 14:00 to 16:00 in the Maas room in Rotterdam, or call during the same hours from Leeds.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1001</id>
  <property name="title"><![CDATA[Time off]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">2</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-01-08 09:37:00.000</property>
  <property name="lastModificationDate">2026-01-05 09:37:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11001</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1001</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>You get 28 days of paid time off per year, plus public holidays. The allowance is the same in Rotterdam and Leeds, and runs from 1 January to 31 December. If you work part time or join during the year, it is reduced in proportion and rounded up to the next half day.</p>
<h2>Booking a holiday</h2>
<ol>
<li>Check the team calendar, and swap any on-call shifts.</li>
<li>Send the request in the People portal at <a href="https://people.larkspur.example">people.larkspur.example</a>. Give one week of notice for a break of up to a week, and four weeks for anything longer.</li>
<li>Your manager answers within three working days.</li>
</ol>
<h2>Carrying days over</h2>
<p>You can carry up to 5 unused days into the next year. Use them by 30 June, when they expire.</p>
<h2>Winter closure</h2>
<p>Both offices are closed from 24 December 2026 and reopen on 4 January 2027. The closure does not come out of your allowance.</p>
<ac:structured-macro ac:name="info"><ac:rich-text-body>
<p>If you fall ill on holiday, report it that day as described in <ac:link><ri:page ri:content-title="Sick leave" /></ac:link> and we will give you those days back.</p>
</ac:rich-text-body></ac:structured-macro>
<ac:structured-macro ac:name="expand"><ac:parameter ac:name="title">Unpaid leave</ac:parameter><ac:rich-text-body>
<p>After two years with us you can ask for up to three months of unpaid leave. Talk to your manager at least three months ahead.</p>
</ac:rich-text-body></ac:structured-macro>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1002</id>
  <property name="title"><![CDATA[Parental leave]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">3</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-02-03 10:54:00.000</property>
  <property name="lastModificationDate">2026-03-16 10:54:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11002</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1002</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Parental leave is open to every employee from their first day, in both countries. It comes on top of your holiday allowance, which keeps building up while you are away. Pension contributions continue as normal.</p>
<h2>How long you get</h2>
<ul>
<li>Birth parents get 26 weeks of parental leave on full pay, starting up to 6 weeks before the due date.</li>
<li>Partners get 12 weeks on full pay, in up to three blocks during the first year.</li>
<li>Adoptive parents get 26 weeks on full pay for the main carer and 12 weeks for the other parent.</li>
</ul>
<h2>Arranging it</h2>
<ol>
<li>Tell your manager and people@larkspur.example at least 15 weeks before the due date, or as soon as an adoption is confirmed.</li>
<li>We confirm your dates and pay in writing within two weeks.</li>
<li>Write a handover with your manager four weeks before you go.</li>
</ol>
<h2>Coming back</h2>
<p>For your first 8 weeks back you can work four days a week on full pay. You can also borrow a cargo bike with a baby seat for six months, free of charge.</p>
<ac:structured-macro ac:name="info"><ac:rich-text-body>
<p>These weeks include statutory paid leave. Ask the People team about the further leave you can take under Dutch or UK law.</p>
</ac:rich-text-body></ac:structured-macro>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1003</id>
  <property name="title"><![CDATA[Sick leave]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">2</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-01-13 11:11:00.000</property>
  <property name="lastModificationDate">2025-11-10 11:11:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11003</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1003</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>If you are ill, stay at home and rest. Sick days do not come out of your holiday allowance, and you do not have to tell your manager what is wrong.</p>
<h2>Calling in sick</h2>
<ol>
<li>Message your manager before 09:30 on the first day. In the workshop, phone the shift lead before your shift starts.</li>
<li>Say when you expect to be back and whether anything urgent needs covering.</li>
<li>Mark yourself as recovered in the People portal when you return.</li>
</ol>
<h2>Longer absences</h2>
<p>In Leeds you need a doctor's fit note if you are off for more than 7 calendar days. In Rotterdam no note is needed, and the company doctor will contact you during the second week.</p>
<h2>Sick pay</h2>
<p>We pay your full salary for the first 26 weeks of illness, and 70% after that for up to two years in total.</p>
<h2>Appointments and caring for others</h2>
<p>You can see a doctor or dentist during working hours without booking leave. You also have 10 paid care days a year for looking after a sick child, partner or parent. Six counselling sessions a year are free and confidential: book at <a href="https://wellbeing.larkspur.example">wellbeing.larkspur.example</a>.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1004</id>
  <property name="title"><![CDATA[Remote work]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">4</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-02-17 12:28:00.000</property>
  <property name="lastModificationDate">2026-04-20 12:28:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11004</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1004</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>You can work from home up to three days a week. Tuesday is the office day for everyone, and each team picks one more. Assembly, warehouse and battery lab roles are on site because the work is.</p>
<p>Wherever you are, be reachable during core hours: 10:00 to 16:00 in Rotterdam, which is 09:00 to 15:00 in Leeds.</p>
<h2>Your home office</h2>
<p>You can claim up to &euro;500 or &pound;430 for a desk, chair or lamp once every three years. Follow the steps in <ac:link><ri:page ri:content-title="Expenses and travel" /></ac:link>. IT lends you a monitor, keyboard and headset, so do not buy those yourself.</p>
<h2>Working from abroad</h2>
<p>You can work from another country for up to 20 working days per calendar year. Visits to our other office do not count.</p>
<ol>
<li>Agree the dates with your manager.</li>
<li>Email people@larkspur.example at least three weeks before you leave, so we can check tax and your right to work there.</li>
<li>Test the VPN before you go. See <ac:link><ri:page ri:space-key="IT" ri:content-title="Connecting to the VPN" /></ac:link>.</li>
</ol>
<ac:structured-macro ac:name="warning"><ac:rich-text-body>
<p>Never take prototype batteries home. They are not certified for transport and our insurance does not cover them outside the lab.</p>
</ac:rich-text-body></ac:structured-macro>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1005</id>
  <property name="title"><![CDATA[Expenses and travel]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">5</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">ea35a152ffb59eeab689da048570646d</id></property>
  <property name="creationDate">2025-01-20 13:45:00.000</property>
  <property name="lastModificationDate">2026-06-01 13:45:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11005</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1005</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>We pay back reasonable costs that you run up for work. Get your manager to approve any trip or purchase over &euro;250 before you book it.</p>
<h2>Spending limits</h2>
<table><tbody>
<tr><th>Expense</th><th>In euros</th><th>In pounds</th></tr>
<tr><td>Hotel, per night</td><td>&euro;150</td><td>&pound;130</td></tr>
<tr><td>Hotel in London, Amsterdam or Paris, per night</td><td>&euro;210</td><td>&pound;180</td></tr>
<tr><td>Meals while travelling, per day</td><td>&euro;55</td><td>&pound;48</td></tr>
<tr><td>Dinner with a customer, per person</td><td>&euro;70</td><td>&pound;60</td></tr>
<tr><td>Team outing, per person per quarter</td><td>&euro;45</td><td>&pound;40</td></tr>
<tr><td>Driving your own car</td><td>&euro;0.23 per km</td><td>&pound;0.45 per mile</td></tr>
</tbody></table>
<h2>Getting there</h2>
<p>Take the train when the journey is under six hours. Between Rotterdam and Leeds you can choose the train, the overnight ferry to Hull with a cabin, or a flight. Flights are economy class, or premium economy when longer than eight hours.</p>
<h2>Claiming the money back</h2>
<ol>
<li>Upload a photo of the receipt to <a href="https://expenses.larkspur.example">expenses.larkspur.example</a> within 30 days of paying.</li>
<li>Choose your team and say what the expense was for.</li>
<li>Your manager approves the claim. Approved claims are paid into your bank account every Friday.</li>
</ol>
<ac:structured-macro ac:name="info"><ac:rich-text-body>
<p>We do not pay for fines, minibar bills or your normal commute. If you lose a receipt under &euro;25, a bank statement will do.</p>
</ac:rich-text-body></ac:structured-macro>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1006</id>
  <property name="title"><![CDATA[Onboarding]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">7</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-03-03 14:02:00.000</property>
  <property name="lastModificationDate">2026-08-24 14:02:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11006</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1006</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Welcome to Larkspur. New colleagues start on the first or third Monday of the month. Your manager will email you the week before with the name of your buddy, who is there for all the small questions.</p>
<h2>Your first day</h2>
<p>Come to reception at 09:30 with your passport or ID card. At 10:00, <ac:link><ri:user ri:userkey="c0008cf2af099e468d2657e4cb47551d" /></ac:link> or a colleague from IT will hand you your laptop and two security keys. Lunch is with your team, and the afternoon ends with a workshop tour and a test ride.</p>
<h2>Checklist for your first week</h2>
<p>Copy this list into your own notes.</p>
<ac:task-list>
<ac:task><ac:task-id>1</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Enter your bank details and emergency contact in the People portal.</ac:task-body></ac:task>
<ac:task><ac:task-id>2</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Register both security keys.</ac:task-body></ac:task>
<ac:task><ac:task-id>3</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Follow <ac:link><ri:page ri:space-key="IT" ri:content-title="Connecting to the VPN" /></ac:link>.</ac:task-body></ac:task>
<ac:task><ac:task-id>4</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Take the 45-minute battery safety course.</ac:task-body></ac:task>
<ac:task><ac:task-id>5</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Book your build day, when you assemble a bike with the workshop team.</ac:task-body></ac:task>
</ac:task-list>
<h2>Your first three months</h2>
<p>You have check-ins with your manager after 30, 60 and 90 days. Probation lasts two months. Once it ends, you can use your training allowance of &euro;1,200 or &pound;1,050 a year for courses, books and conferences.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1007</id>
  <property name="title"><![CDATA[How pay reviews work]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">4</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-10-06 15:19:00.000</property>
  <property name="lastModificationDate">2026-11-16 15:19:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11007</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1007</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>We review salaries once a year. Everyone who joined before 1 October 2026 is included in the 2027 review, including people on parental or sick leave. You do not need to apply.</p>
<p>The size of the 2027 budget for raises will be announced to all staff on 15 February 2027.</p>
<h2>What happens when</h2>
<ol>
<li>You write a one-page self-review by 15 January.</li>
<li>Managers compare their proposals across teams in the last week of January.</li>
<li>Your manager tells you the outcome in person between 1 and 12 March.</li>
<li>New salaries take effect on 1 April.</li>
</ol>
<h2>What we look at</h2>
<p>Three things decide the outcome: how your role has grown, how your work went over the whole year, and what similar jobs pay in your city. The People team checks every proposal for unexplained pay gaps before it is approved. Promotions are considered twice a year, in March and September.</p>
<h2>If you disagree</h2>
<p>Talk to your manager first. If that does not settle it, email people@larkspur.example within 14 days of hearing the outcome, and a manager from another team will take a second look.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1008</id>
  <property name="title"><![CDATA[Compensation]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">5</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-09-22 09:36:00.000</property>
  <property name="lastModificationDate">2026-10-12 09:36:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11008</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1008</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<ac:structured-macro ac:name="warning"><ac:rich-text-body>
<p>This page and the pages under it are for the People team and leadership only. Do not paste figures from them into shared channels.</p>
</ac:rich-text-body></ac:structured-macro>
<h2>Salary bands for 2026</h2>
<p>Bands are gross yearly amounts for a full-time role. Rotterdam figures include the 8% holiday allowance.</p>
<table><tbody>
<tr><th>Level</th><th>Rotterdam</th><th>Leeds</th></tr>
<tr><td>1, Associate</td><td>&euro;34,000 to &euro;44,000</td><td>&pound;27,000 to &pound;35,000</td></tr>
<tr><td>2, Specialist</td><td>&euro;44,000 to &euro;62,000</td><td>&pound;35,000 to &pound;50,000</td></tr>
<tr><td>3, Senior</td><td>&euro;62,000 to &euro;84,000</td><td>&pound;50,000 to &pound;68,000</td></tr>
<tr><td>4, Lead</td><td>&euro;84,000 to &euro;105,000</td><td>&pound;68,000 to &pound;86,000</td></tr>
</tbody></table>
<h2>Making an offer</h2>
<p>New hires normally start in the lower half of their band. An offer above the midpoint needs approval from Priya Raman, and one above the top of the band also needs the managing director. Signing bonuses are capped at &euro;5,000 and are repaid if the person leaves within a year.</p>
<h2>Keeping the bands current</h2>
<p>We compare the bands with two salary surveys every September, and aim for the middle of the market for manufacturers of our size.</p>]]></property>
</object>

<!-- View restriction on "Compensation" and any page under it -->
<object class="ContentPermissionSet" package="com.atlassian.confluence.security">
  <id name="id">501</id>
  <property name="type"><![CDATA[View]]></property>
  <property name="owningContent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1008</id></property>
</object>

<object class="ContentPermission" package="com.atlassian.confluence.security">
  <id name="id">601</id>
  <property name="type"><![CDATA[View]]></property>
  <property name="groupName"><![CDATA[people-team]]></property>
  <property name="owningSet" class="ContentPermissionSet" package="com.atlassian.confluence.security"><id name="id">501</id></property>
</object>

<object class="ContentPermission" package="com.atlassian.confluence.security">
  <id name="id">602</id>
  <property name="type"><![CDATA[View]]></property>
  <property name="groupName"><![CDATA[leadership]]></property>
  <property name="owningSet" class="ContentPermissionSet" package="com.atlassian.confluence.security"><id name="id">501</id></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1009</id>
  <property name="title"><![CDATA[2027 salary review]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1008</id></property>
  <property name="version">3</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2026-10-19 10:53:00.000</property>
  <property name="lastModificationDate">2026-11-23 10:53:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11009</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1009</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Status: <ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Green</ac:parameter><ac:parameter ac:name="title">Approved</ac:parameter></ac:structured-macro></p>
<p>The budget for raises in 2027 is 4.2% of payroll, which comes to about &euro;353,000 a year.</p>
<p>The board approved it on 19 November 2026. Keep the figure within the People team and leadership until the all-staff meeting in February.</p>
<h2>How it is divided</h2>
<table><tbody>
<tr><th>Purpose</th><th>Share of payroll</th></tr>
<tr><td>Cost of living</td><td>2.5%</td></tr>
<tr><td>Performance</td><td>1.2%</td></tr>
<tr><td>Market corrections</td><td>0.5%</td></tr>
</tbody></table>
<p>Market corrections go first to firmware engineers and to assembly technicians in Leeds, where the September surveys put us about 7% behind other employers. Promotions are funded separately. Any single increase above 10% needs a written case and approval from the managing director.</p>
<h2>Next steps</h2>
<ac:task-list>
<ac:task><ac:task-id>6</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Get board approval.</ac:task-body></ac:task>
<ac:task><ac:task-id>7</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Send worksheets to department heads by 11 January.</ac:task-body></ac:task>
<ac:task><ac:task-id>8</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Finish the pay gap check by 5 February.</ac:task-body></ac:task>
<ac:task><ac:task-id>9</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Send final salaries to payroll by 19 March.</ac:task-body></ac:task>
</ac:task-list>]]></property>
</object>

<!-- ===== Space IT ===== -->

<object class="Space" package="com.atlassian.confluence.spaces">
  <id name="id">2</id>
  <property name="name"><![CDATA[IT]]></property>
  <property name="key"><![CDATA[IT]]></property>
  <property name="lowerKey"><![CDATA[it]]></property>
  <property name="homePage" class="Page" package="com.atlassian.confluence.pages"><id name="id">2000</id></property>
  <property name="spaceType">global</property>
  <property name="spaceStatus" enum-class="SpaceStatus" package="com.atlassian.confluence.spaces">CURRENT</property>
</object>

<object class="SpacePermission" package="com.atlassian.confluence.security">
  <id name="id">402</id>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">2</id></property>
  <property name="type"><![CDATA[VIEWSPACE]]></property>
  <property name="group"><![CDATA[confluence-users]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">2000</id>
  <property name="title"><![CDATA[IT help desk]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">2</id></property>
  <property name="version">8</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">c0008cf2af099e468d2657e4cb47551d</id></property>
  <property name="creationDate">2025-01-07 14:40:00.000</property>
  <property name="lastModificationDate">2026-10-05 14:40:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">12000</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">2000</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>IT looks after laptops, accounts, software and the office networks. The help desk is open Monday to Friday from 08:30 to 18:00 Rotterdam time.</p>
<h2>Getting help</h2>
<ul>
<li>For a quick question, ask in #it-help.</li>
<li>For equipment or access, open a ticket at <a href="https://helpdesk.larkspur.example">helpdesk.larkspur.example</a>. We reply within four working hours.</li>
<li>For a missing device, go straight to <ac:link><ri:page ri:content-title="Lost or stolen laptop" /></ac:link>.</li>
<li>For internal tools away from the office, see <ac:link><ri:page ri:content-title="Connecting to the VPN" /></ac:link>.</li>
</ul>
<h2>Laptops and software</h2>
<p>Laptops are replaced every four years, or every three if you use CAD. You can install anything in the Software Centre yourself. Other software needs a ticket first, even when it is free, so that we can check where it stores our data.</p>
<h2>Wi-Fi</h2>
<p>Company laptops join Larkspur-Staff automatically. Visitors and personal phones use Larkspur-Guest, with a day code from reception.</p>
<h2>Suspicious email</h2>
<p>Forward suspected phishing to security@larkspur.example. If you already clicked a link or typed your password, tell us right away. Nobody gets in trouble for reporting a mistake.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">2001</id>
  <property name="title"><![CDATA[Connecting to the VPN]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">2</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">2000</id></property>
  <property name="version">5</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">c0008cf2af099e468d2657e4cb47551d</id></property>
  <property name="creationDate">2025-02-10 15:57:00.000</property>
  <property name="lastModificationDate">2026-10-02 15:57:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">12001</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">2001</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>You need the VPN to reach the parts database, the CAD vault and the staging servers from outside the office. Email, Slack and this wiki work without it. Always turn it on when you use hotel, train or other public Wi-Fi.</p>
<h2>Setting it up</h2>
<ol>
<li>Open the Software Centre on your laptop and install Larkspur Connect.</li>
<li>Start it and enter <code>vpn.larkspur.example</code> as the server.</li>
<li>Sign in with your work email address and touch your security key.</li>
<li>Choose the Rotterdam or Leeds gateway, whichever is closer. The icon turns green when you are connected.</li>
</ol>
<p>A VPN session lasts 12 hours, after which you sign in again. The VPN only works on company laptops.</p>
<h2>Troubleshooting</h2>
<ac:structured-macro ac:name="expand"><ac:parameter ac:name="title">It will not connect on hotel Wi-Fi</ac:parameter><ac:rich-text-body>
<p>Open a browser and accept the hotel's sign-in page first. If it still fails, go to Settings and switch the protocol to TCP 443.</p>
</ac:rich-text-body></ac:structured-macro>
<ac:structured-macro ac:name="expand"><ac:parameter ac:name="title">I get error 412</ac:parameter><ac:rich-text-body>
<p>Error 412 means your laptop is more than 14 days behind on updates. Install them, restart and try again.</p>
</ac:rich-text-body></ac:structured-macro>
<p>Still stuck? Post a screenshot in #it-help.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">2002</id>
  <property name="title"><![CDATA[Lost or stolen laptop]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">2</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">2000</id></property>
  <property name="version">3</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">c0008cf2af099e468d2657e4cb47551d</id></property>
  <property name="creationDate">2025-03-11 09:14:00.000</property>
  <property name="lastModificationDate">2026-05-18 09:14:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">12002</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">2002</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<ac:structured-macro ac:name="warning"><ac:rich-text-body>
<p>If your laptop is lost or stolen, call the IT emergency line on +44 113 496 0142 within one hour, day or night. Do not wait to see whether it turns up.</p>
</ac:rich-text-body></ac:structured-macro>
<h2>What to do</h2>
<ol>
<li>Tell us where and when you last had it, and whether it was unlocked.</li>
<li>Change your password from another device at <a href="https://account.larkspur.example">account.larkspur.example</a>.</li>
<li>Tell your manager.</li>
<li>If it was stolen, report it to the police within 24 hours and send us the reference number for the insurer.</li>
</ol>
<p>The same steps apply to a work phone, or a personal phone with work email on it.</p>
<h2>What IT does</h2>
<p>We lock the laptop remotely and sign you out everywhere. If it has not been found after 48 hours, we wipe it. The disk is encrypted, and your Documents folder is backed up every hour, so you should lose very little.</p>
<h2>Getting a replacement</h2>
<p>You get a loan laptop within one working day. You do not have to pay for a lost or stolen laptop. If the old one turns up, bring it to the help desk without switching it on.</p>]]></property>
</object>

<object class="BlogPost" package="com.atlassian.confluence.pages">
  <id name="id">2050</id>
  <property name="title"><![CDATA[New password and MFA rules from 1 October]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">2</id></property>
  <property name="version">1</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">c0008cf2af099e468d2657e4cb47551d</id></property>
  <property name="creationDate">2026-09-07 15:50:00.000</property>
  <property name="lastModificationDate">2026-09-07 15:50:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">12050</id>
  <property name="content" class="BlogPost" package="com.atlassian.confluence.pages"><id name="id">2050</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>From 1 October 2026, text message codes no longer work for signing in. Multi-factor authentication (MFA) now needs a security key or the authenticator app. We are making the change because two colleagues were sent very convincing fake sign-in pages this summer.</p>
<h2>Passwords</h2>
<p>Your password must be at least 14 characters long. Four unrelated words work well. Passwords no longer expire, and we will only ask you to change yours if we think it has leaked. Keep all other work passwords in the company password manager.</p>
<h2>Setting up MFA</h2>
<ol>
<li>Collect two security keys from the help desk.</li>
<li>Register both at <a href="https://account.larkspur.example">account.larkspur.example</a> under Security.</li>
<li>Keep one on your key ring and the spare at home.</li>
</ol>
<h2>If you are locked out</h2>
<p>To reset a forgotten password, go to <a href="https://account.larkspur.example/reset">account.larkspur.example/reset</a> and confirm with your security key. After five wrong attempts your account locks for 15 minutes. If you have lost both keys, the help desk can reset your MFA in person or on a video call.</p>
<ac:structured-macro ac:name="info"><ac:rich-text-body>
<p>IT will never ask for your password or for a code from your app.</p>
</ac:rich-text-body></ac:structured-macro>]]></property>
</object>

<!-- ===== Space ENG ===== -->

<object class="Space" package="com.atlassian.confluence.spaces">
  <id name="id">3</id>
  <property name="name"><![CDATA[Engineering]]></property>
  <property name="key"><![CDATA[ENG]]></property>
  <property name="lowerKey"><![CDATA[eng]]></property>
  <property name="homePage" class="Page" package="com.atlassian.confluence.pages"><id name="id">3000</id></property>
  <property name="spaceType">global</property>
  <property name="spaceStatus" enum-class="SpaceStatus" package="com.atlassian.confluence.spaces">CURRENT</property>
</object>

<object class="SpacePermission" package="com.atlassian.confluence.security">
  <id name="id">403</id>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">3</id></property>
  <property name="type"><![CDATA[VIEWSPACE]]></property>
  <property name="group"><![CDATA[engineering]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">3000</id>
  <property name="title"><![CDATA[Engineering]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">3</id></property>
  <property name="version">9</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">023b754982c397020081efba725f35a3</id></property>
  <property name="creationDate">2025-01-09 13:00:00.000</property>
  <property name="lastModificationDate">2026-09-28 13:00:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">13000</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">3000</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Engineering is 38 people in four teams. We design the Heron long-tail and the Pelican box bike, and write the software that runs on and around them.</p>
<h2>Who owns what</h2>
<table><tbody>
<tr><th>Team</th><th>Owns</th><th>Channel</th></tr>
<tr><td>Platform</td><td>Fleet API, web shop and deploy tooling</td><td>#eng-platform</td></tr>
<tr><td>Apps</td><td>Rider app and dealer portal</td><td>#eng-apps</td></tr>
<tr><td>Firmware</td><td>Motor controller, display and battery management</td><td>#eng-firmware</td></tr>
<tr><td>Hardware</td><td>Frames, cargo boxes and the test lab</td><td>#eng-hardware</td></tr>
</tbody></table>
<h2>How we make changes</h2>
<p>Every pull request needs one approving review. Changes to braking, motor or battery code need two, and a passing run on the test rig. Try to review within one working day. For work longer than two weeks, write a short design note and bring it to the design review on Wednesdays at 14:00 Rotterdam time.</p>
<h2>Runbooks</h2>
<ul>
<li><ac:link><ri:page ri:content-title="Deploying to production" /></ac:link></li>
<li><ac:link><ri:page ri:content-title="On-call and incident severities" /></ac:link></li>
<li><ac:link><ri:page ri:content-title="Battery recall procedure" /></ac:link></li>
</ul>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">3001</id>
  <property name="title"><![CDATA[On-call and incident severities]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">3</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">3000</id></property>
  <property name="version">6</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">023b754982c397020081efba725f35a3</id></property>
  <property name="creationDate">2025-04-14 14:17:00.000</property>
  <property name="lastModificationDate">2026-07-13 14:17:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">13001</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">3001</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<ac:structured-macro ac:name="toc" />
<h2>The rota</h2>
<p>An on-call shift lasts one week and changes over on Tuesday at 11:00 Rotterdam time. There is always a primary and a secondary. Engineers join the rota after three months and one shadow shift. Swap shifts yourselves at <a href="https://oncall.larkspur.example">oncall.larkspur.example</a>.</p>
<p>On-call pay is &euro;300 or &pound;260 a week for the primary, and half that for the secondary. If you are paged between midnight and 06:00, take the next morning off.</p>
<h2>Severity levels</h2>
<table><tbody>
<tr><th>Severity</th><th>Meaning</th><th>Respond within</th><th>Updates</th></tr>
<tr><td><ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Red</ac:parameter><ac:parameter ac:name="title">SEV1</ac:parameter></ac:structured-macro></td><td>Rider safety is at risk, bikes will not unlock, or customer data is exposed</td><td>5 minutes, at any hour</td><td>Every 30 minutes</td></tr>
<tr><td><ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Yellow</ac:parameter><ac:parameter ac:name="title">SEV2</ac:parameter></ac:structured-macro></td><td>The web shop, rider app or dealer portal is down for many users</td><td>15 minutes, at any hour</td><td>Every hour</td></tr>
<tr><td><ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Grey</ac:parameter><ac:parameter ac:name="title">SEV3</ac:parameter></ac:structured-macro></td><td>Something is broken but there is a workaround</td><td>One working day</td><td>When fixed</td></tr>
</tbody></table>
<h2>When you are paged</h2>
<ol>
<li>Acknowledge the page. If you do not, it goes to the secondary after 5 minutes.</li>
<li>Post the severity in #incidents. When in doubt, choose the higher one.</li>
<li>Roll back first and investigate afterwards. For a battery that overheats, start the <ac:link><ri:page ri:content-title="Battery recall procedure" /></ac:link>.</li>
<li>For a SEV1 or SEV2, publish a blameless postmortem within five working days.</li>
</ol>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">3002</id>
  <property name="title"><![CDATA[Deploying to production]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">3</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">3000</id></property>
  <property name="version">11</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">023b754982c397020081efba725f35a3</id></property>
  <property name="creationDate">2025-05-06 15:34:00.000</property>
  <property name="lastModificationDate">2026-11-12 15:34:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">13002</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">3002</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>You can deploy to production Monday to Thursday between 09:00 and 16:00 Rotterdam time. Outside those hours, deploy only to fix an incident, and ask the on-call engineer first. Every merge to main reaches staging automatically in about ten minutes.</p>
<h2>Releasing a service</h2>
<p>Check your change on staging, say in #deploys what you are shipping, then run:</p>
<ac:structured-macro ac:name="code"><ac:parameter ac:name="language">bash</ac:parameter><ac:plain-text-body><![CDATA[spoke status fleet-api --env staging
spoke deploy fleet-api --env production --canary 10
# Watch the dashboard for 15 minutes, then:
spoke promote fleet-api]] ></ac:plain-text-body></ac:structured-macro>
<p>The canary takes 10% of traffic. It stops by itself if more than 1% of requests fail.</p>
<h2>Rolling back</h2>
<p>Anyone can roll back a deploy without asking. It takes about two minutes.</p>
<ac:structured-macro ac:name="code"><ac:parameter ac:name="language">bash</ac:parameter><ac:plain-text-body><![CDATA[spoke rollback fleet-api --env production]] ></ac:plain-text-body></ac:structured-macro>
<p>A rollback does not undo database migrations, so every migration must also work with the previous release.</p>
<h2>Firmware</h2>
<p>Firmware goes to staff bikes for one week, then to 5% of customer bikes for another week, and then to everyone.</p>
<ac:structured-macro ac:name="warning"><ac:rich-text-body>
<p>The year-end deploy freeze runs from 17 December 2026 until 5 January 2027.</p>
</ac:rich-text-body></ac:structured-macro>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">3003</id>
  <property name="title"><![CDATA[Battery recall procedure]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">3</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">3000</id></property>
  <property name="version">4</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">023b754982c397020081efba725f35a3</id></property>
  <property name="creationDate">2025-06-16 09:51:00.000</property>
  <property name="lastModificationDate">2026-08-17 09:51:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">13003</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">3003</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<ac:structured-macro ac:name="warning"><ac:rich-text-body>
<p>If a battery is smoking or hissing, leave the room, set off the fire alarm and call 112 in Rotterdam or 999 in Leeds. Do not pick it up.</p>
</ac:rich-text-body></ac:structured-macro>
<h2>When to start</h2>
<p>Start this procedure after any report of a battery fire, or after three reports of swelling or overheating in one batch within 30 days. The head of Hardware decides whether to recall, within 24 hours of the report.</p>
<h2>Steps</h2>
<ol>
<li>Open a SEV1 incident.</li>
<li>Find the batch number, which is the first six characters of the serial number under the battery handle.</li>
<li>Block the batch in the parts database within two hours, so that none is fitted or shipped.</li>
<li>Export the affected owners and dealers from the Fleet API.</li>
<li>Notify the Dutch and UK product safety authorities within two working days.</li>
<li>Tell owners by email, text and app to stop using and charging the battery.</li>
<li>Book collection with our dangerous goods carrier. Recalled batteries must never go by ordinary post.</li>
<li>Send a free replacement within 10 working days.</li>
</ol>
<h2>Afterwards</h2>
<p>Store returned batteries in the outdoor quarantine container, and keep the recall records for ten years. We rehearse every spring. The last drill, on 21 April 2026, traced all 412 batteries in the test batch in 50 minutes.</p>]]></property>
</object>

<!-- ===== Space FIN ===== -->

<object class="Space" package="com.atlassian.confluence.spaces">
  <id name="id">4</id>
  <property name="name"><![CDATA[Finance]]></property>
  <property name="key"><![CDATA[FIN]]></property>
  <property name="lowerKey"><![CDATA[fin]]></property>
  <property name="homePage" class="Page" package="com.atlassian.confluence.pages"><id name="id">4000</id></property>
  <property name="spaceType">global</property>
  <property name="spaceStatus" enum-class="SpaceStatus" package="com.atlassian.confluence.spaces">CURRENT</property>
</object>

<object class="SpacePermission" package="com.atlassian.confluence.security">
  <id name="id">404</id>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">4</id></property>
  <property name="type"><![CDATA[VIEWSPACE]]></property>
  <property name="group"><![CDATA[finance]]></property>
</object>

<object class="SpacePermission" package="com.atlassian.confluence.security">
  <id name="id">405</id>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">4</id></property>
  <property name="type"><![CDATA[VIEWSPACE]]></property>
  <property name="group"><![CDATA[leadership]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">4000</id>
  <property name="title"><![CDATA[Finance]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">4</id></property>
  <property name="version">5</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">ea35a152ffb59eeab689da048570646d</id></property>
  <property name="creationDate">2025-01-10 12:20:00.000</property>
  <property name="lastModificationDate">2026-10-26 12:20:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">14000</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">4000</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>This space is for the Finance team and leadership. We report in euros, and our financial year is the calendar year. The rules for staff claims are in <ac:link><ri:page ri:space-key="HR" ri:content-title="Expenses and travel" /></ac:link>, where everyone can read them. Planning for next year is in <ac:link><ri:page ri:content-title="2027 operating budget" /></ac:link>.</p>
<h2>Month-end close</h2>
<p>We close the books by the fifth working day of each month.</p>
<ol>
<li>Day 1: reconcile the bank accounts and company cards.</li>
<li>Day 2: enter the last supplier invoices and the stock counts from both sites.</li>
<li>Day 3: post accruals and update the warranty reserve.</li>
<li>Day 5: Tom Berglund sends the management report to leadership.</li>
</ol>
<h2>Who approves a purchase order</h2>
<table><tbody>
<tr><th>Amount</th><th>Approver</th></tr>
<tr><td>Up to &euro;2,500</td><td>Team manager</td></tr>
<tr><td>Up to &euro;25,000</td><td>Department head</td></tr>
<tr><td>Above &euro;25,000</td><td>Managing director and Finance</td></tr>
</tbody></table>
<ac:structured-macro ac:name="warning"><ac:rich-text-body>
<p>Before changing a supplier's bank details, phone them on the number we already hold. Never rely on an email alone.</p>
</ac:rich-text-body></ac:structured-macro>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">4001</id>
  <property name="title"><![CDATA[2027 operating budget]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">4</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">4000</id></property>
  <property name="version">7</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">ea35a152ffb59eeab689da048570646d</id></property>
  <property name="creationDate">2026-09-21 13:37:00.000</property>
  <property name="lastModificationDate">2026-11-24 13:37:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">14001</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">4001</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Status: <ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Green</ac:parameter><ac:parameter ac:name="title">Approved</ac:parameter></ac:structured-macro></p>
<p>The 2027 plan expects revenue of &euro;38.5 million from 7,700 bikes, up from a forecast &euro;33 million in 2026. The gross margin target is 36%. The board signed off the plan on 19 November 2026.</p>
<h2>Spending by department</h2>
<p>These amounts leave out salaries and the parts that go into bikes.</p>
<table><tbody>
<tr><th>Department</th><th>2026 forecast</th><th>2027 plan</th></tr>
<tr><td>Engineering and test lab</td><td>&euro;880,000</td><td>&euro;1,050,000</td></tr>
<tr><td>Marketing</td><td>&euro;1,100,000</td><td>&euro;1,250,000</td></tr>
<tr><td>Buildings and workshop</td><td>&euro;960,000</td><td>&euro;990,000</td></tr>
<tr><td>IT</td><td>&euro;340,000</td><td>&euro;375,000</td></tr>
<tr><td>Recruiting and training</td><td>&euro;230,000</td><td>&euro;260,000</td></tr>
</tbody></table>
<h2>Assumptions</h2>
<ul>
<li>One pound buys &euro;1.16.</li>
<li>Battery cell prices stay fixed until our supply contract ends in September.</li>
<li>We hold &euro;300,000 in reserve for surprises.</li>
</ul>
<h2>Changing the plan</h2>
<p>Department heads can move up to &euro;15,000 between their own lines without asking. Anything larger waits for a reforecast, in April or September. Unspent money does not roll over to the next year.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">4002</id>
  <property name="title"><![CDATA[Project Kingfisher]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">4</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">4000</id></property>
  <property name="version">4</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2026-10-07 14:54:00.000</property>
  <property name="lastModificationDate">2026-11-25 14:54:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">14002</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">4002</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<ac:structured-macro ac:name="warning"><ac:rich-text-body>
<p>Leadership only. We have signed a confidentiality agreement, so use the project name in calendars and messages.</p>
</ac:rich-text-body></ac:structured-macro>
<p>Project Kingfisher is our plan to buy Tarnwick Frames, the company in Sheffield that welds the frames for the Pelican. Its two founders want to retire, and it is our only source for that frame.</p>
<h2>The offer</h2>
<p>We have offered &pound;2.6 million for Tarnwick Frames: &pound;2.1 million on completion and &pound;500,000 after 18 months if delivery targets are met. A bank loan would cover 60% of the price. All 17 employees would keep their jobs and stay in Sheffield.</p>
<h2>Where things stand</h2>
<ul>
<li>The letter of intent was signed on 2 November 2026.</li>
<li>Due diligence ends on 18 December 2026.</li>
<li>The board votes in January, and we hope to complete by the end of March.</li>
</ul>
<h2>Open risks</h2>
<p>The workshop lease has only two years left, and the paint line needs about &pound;180,000 of repairs. We will ask for the price to reflect the repairs.</p>]]></property>
</object>

<!-- View restriction on "Project Kingfisher" and any page under it -->
<object class="ContentPermissionSet" package="com.atlassian.confluence.security">
  <id name="id">502</id>
  <property name="type"><![CDATA[View]]></property>
  <property name="owningContent" class="Page" package="com.atlassian.confluence.pages"><id name="id">4002</id></property>
</object>

<object class="ContentPermission" package="com.atlassian.confluence.security">
  <id name="id">603</id>
  <property name="type"><![CDATA[View]]></property>
  <property name="groupName"><![CDATA[leadership]]></property>
  <property name="owningSet" class="ContentPermissionSet" package="com.atlassian.confluence.security"><id name="id">502</id></property>
</object>

<!-- ===== Comments ===== -->

<object class="Comment" package="com.atlassian.confluence.pages">
  <id name="id">5001</id>
  <property name="containerContent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1001</id></property>
  <property name="version">1</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="creator" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">023b754982c397020081efba725f35a3</id></property>
  <property name="creationDate">2026-02-09 12:57:00.000</property>
  <property name="lastModificationDate">2026-02-09 12:57:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">15001</id>
  <property name="content" class="Comment" package="com.atlassian.confluence.pages"><id name="id">5001</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Can I book half days, or only whole ones?</p>]]></property>
</object>

<object class="Comment" package="com.atlassian.confluence.pages">
  <id name="id">5002</id>
  <property name="containerContent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1001</id></property>
  <property name="parent" class="Comment" package="com.atlassian.confluence.pages"><id name="id">5001</id></property>
  <property name="version">1</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="creator" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2026-02-10 13:14:00.000</property>
  <property name="lastModificationDate">2026-02-10 13:14:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">15002</id>
  <property name="content" class="Comment" package="com.atlassian.confluence.pages"><id name="id">5002</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Half days are fine. Choose morning or afternoon when you send the request in the portal.</p>]]></property>
</object>

<object class="Comment" package="com.atlassian.confluence.pages">
  <id name="id">5003</id>
  <property name="containerContent" class="Page" package="com.atlassian.confluence.pages"><id name="id">2001</id></property>
  <property name="version">1</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="creator" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">c0008cf2af099e468d2657e4cb47551d</id></property>
  <property name="creationDate">2026-11-03 14:31:00.000</property>
  <property name="lastModificationDate">2026-11-03 14:31:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">15003</id>
  <property name="content" class="Comment" package="com.atlassian.confluence.pages"><id name="id">5003</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>The Leeds gateway restarts for maintenance on the first Sunday of each month, from 07:00 to 08:00 UK time. Use the Rotterdam gateway during that hour.</p>]]></property>
</object>

<!-- ===== Not live: an old version, a draft and a trashed page ===== -->

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1090</id>
  <property name="title"><![CDATA[Time off]]></property>
  <property name="version">1</property>
  <property name="originalVersion" class="Page" package="com.atlassian.confluence.pages"><id name="id">1001</id></property>
  <property name="originalVersionId">1001</property>
  <property name="contentStatus"><![CDATA[current]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2025-01-08 14:50:00.000</property>
  <property name="lastModificationDate">2025-01-08 14:50:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11090</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1090</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>You get 25 days of paid time off per year, plus public holidays. You can carry up to 3 unused days into the next year. To book a holiday, email your manager and copy in people@larkspur.example.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">1091</id>
  <property name="title"><![CDATA[Four-day week trial]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">1</id></property>
  <property name="parent" class="Page" package="com.atlassian.confluence.pages"><id name="id">1000</id></property>
  <property name="version">1</property>
  <property name="contentStatus"><![CDATA[draft]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">7811b1d912a76bcd87b70cc01281c101</id></property>
  <property name="creationDate">2026-11-09 15:07:00.000</property>
  <property name="lastModificationDate">2026-11-09 15:07:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">11091</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">1091</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>Rough notes, not agreed with anyone yet. Customer support could try a 32-hour week for three months, with half the team off on Mondays and half on Fridays. Still to work out: who covers the phones in the spring rush.</p>]]></property>
</object>

<object class="Page" package="com.atlassian.confluence.pages">
  <id name="id">2090</id>
  <property name="title"><![CDATA[Using the fax machine]]></property>
  <property name="space" class="Space" package="com.atlassian.confluence.spaces"><id name="id">2</id></property>
  <property name="version">2</property>
  <property name="contentStatus"><![CDATA[deleted]]></property>
  <property name="lastModifier" class="ConfluenceUserImpl" package="com.atlassian.confluence.user"><id name="key">c0008cf2af099e468d2657e4cb47551d</id></property>
  <property name="creationDate">2025-01-15 13:10:00.000</property>
  <property name="lastModificationDate">2025-12-08 13:10:00.000</property>
</object>

<object class="BodyContent" package="com.atlassian.confluence.core">
  <id name="id">12090</id>
  <property name="content" class="Page" package="com.atlassian.confluence.pages"><id name="id">2090</id></property>
  <property name="bodyType">2</property>
  <property name="body"><![CDATA[<p>The fax machine is in the post room in Rotterdam. Dial 0 for an outside line, put the pages in face down and wait for the confirmation slip.</p>]]></property>
</object>

</hibernate-generic>
